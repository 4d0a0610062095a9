using System.Text;

namespace Treering.Native
{
    internal static unsafe class Utf8
    {
        /// <summary>
        /// The engine may cut a message within a character, which Mono's PtrToStringUTF8 would throw at.
        /// </summary>
        public static string Read(byte* text)
        {
            int length = 0;
            while (text != null && text[length] != 0)
            {
                length++;
            }
            return length == 0 ? "" : Encoding.UTF8.GetString(text, length);
        }
    }
}
