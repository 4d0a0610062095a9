using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Applies latency, loss and other bad conditions to what another transport sends.</summary>
    public sealed unsafe class Conditioner : Transport
    {
        private tr_conditioner* conditioner;

        private Conditioner()
        {
        }

        /// <summary>Wraps a transport. The seed decides which messages the conditions affect.</summary>
        public static Conditioner Over(Transport inner, Conditions conditions, ulong seed = 0) =>
            Open(new Conditioner(), created => created.Start(inner, conditions, seed));

        /// <summary>Changes the conditions for the messages that are sent from now on.</summary>
        public void SetConditions(Conditions conditions) => TreeringException.Check(
            tr_conditioner_set_conditions((tr_conditioner*)Alive(conditioner), &conditions),
            tr_conditioner_error(conditioner));

        private protected override void Free() => tr_conditioner_destroy(conditioner);

        private void Start(Transport inner, Conditions conditions, ulong seed)
        {
            var desc = new tr_conditioner_desc { transport = inner.LendTo(this), conditions = conditions, seed = seed };
            tr_error error;
            conditioner = (tr_conditioner*)TreeringException.Made(tr_conditioner_create(&desc, &error), &error);
            Table = tr_conditioner_transport(conditioner);
        }
    }
}
