namespace Treering.Native
{
    /// <summary>
    /// The C interface, call for call. Nothing here is checked, so the rules in the C headers apply.
    /// </summary>
    public static partial class Api
    {
#if (UNITY_IOS || UNITY_WEBGL) && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "treering";
#endif
    }
}
