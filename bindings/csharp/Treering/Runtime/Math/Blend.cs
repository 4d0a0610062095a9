using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    public unsafe partial struct Blend
    {
        /// <summary>Starts smoothing a jump: the node was drawn at one place, but belonged at another.</summary>
        public void Correct(Vec3 before, Vec3 corrected, TimeSpan now, TimeSpan duration)
        {
            fixed (Blend* self = &this)
            {
                tr_blend_correct(self, before, corrected, Narrow.Nanoseconds(now), Narrow.Nanoseconds(duration));
            }
        }

        /// <summary>Returns what to add to the node's position when drawing it.</summary>
        public readonly Vec3 OffsetAt(TimeSpan now)
        {
            Blend self = this;
            return tr_blend_offset(&self, Narrow.Nanoseconds(now));
        }
    }
}
