namespace Treering.Native
{
    /// <summary>Owns what one native call needs, where no object of the engine outlives the call.</summary>
    internal sealed class Scope : NativeObject
    {
        private protected override void Free()
        {
        }
    }
}
