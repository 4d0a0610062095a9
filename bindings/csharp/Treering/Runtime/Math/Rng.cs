using static Treering.Native.Api;

namespace Treering
{
    public unsafe partial struct Rng
    {
        /// <summary>Makes a generator. Different streams give unrelated sequences from one seed.</summary>
        public Rng(ulong seed, ulong stream = 0) => this = tr_rng_seed(seed, stream);

        /// <summary>Returns 64 random bits.</summary>
        public ulong Next()
        {
            fixed (Rng* self = &this)
            {
                return tr_rng_next(self);
            }
        }

        /// <summary>Returns a uniform integer from 0 to below the bound. A bound below 1 gives 0.</summary>
        public int Below(int bound)
        {
            fixed (Rng* self = &this)
            {
                return (int)tr_rng_below(self, bound < 0 ? 0 : (uint)bound);
            }
        }

        /// <summary>Returns a uniform number in [low, high). An empty range gives <paramref name="low"/>.</summary>
        public Fix Between(Fix low, Fix high)
        {
            fixed (Rng* self = &this)
            {
                return Fix.FromRaw(tr_rng_fix(self, low.Raw, high.Raw));
            }
        }
    }
}
