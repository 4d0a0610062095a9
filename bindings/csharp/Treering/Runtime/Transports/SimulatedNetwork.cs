using System;
using System.Collections.Generic;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>An in-memory network on virtual time. The same seed and calls give the same deliveries.</summary>
    public sealed unsafe class SimulatedNetwork : NativeObject
    {
        private readonly tr_network* network;
        private readonly List<Endpoint> endpoints = new();

        public SimulatedNetwork(Conditions conditions = default, ulong seed = 0)
        {
            var desc = new tr_network_desc { seed = seed, conditions = conditions };
            tr_error error;
            network = (tr_network*)TreeringException.Made(tr_network_create(&desc, &error), &error);
        }

        /// <summary>The virtual time, for <see cref="IMatch.Update(TimeSpan)"/>.</summary>
        public TimeSpan Now => Narrow.Time(tr_network_clock(Pointer, null));

        private tr_network* Pointer => (tr_network*)Alive(network);

        /// <summary>Adds an endpoint whose address is any name. Its transport is disposed with the network.</summary>
        public Transport Add(string address)
        {
            using var memory = new NativeMemory();
            tr_transport table;
            Check(tr_network_add(Pointer, memory.Text(address), &table));
            endpoints.Add(new Endpoint(this, table));
            return endpoints[^1];
        }

        /// <summary>Moves the virtual time forward.</summary>
        public void Advance(TimeSpan time) => tr_network_advance(Pointer, Narrow.Nanoseconds(time));

        /// <summary>Changes the conditions for the messages that are sent from now on.</summary>
        public void SetConditions(Conditions conditions) => Check(tr_network_set_conditions(Pointer, &conditions));

        /// <summary>
        /// Partitions the network: only endpoints on the same side reach each other. All start on side 0.
        /// </summary>
        public void SetSide(string address, int side)
        {
            using var memory = new NativeMemory();
            Check(tr_network_set_side(Pointer, memory.Text(address), Narrow.Count(side)));
        }

        /// <summary>
        /// Simulates a killed process: the endpoint's connections end, and the other sides are never told.
        /// </summary>
        public void Kill(string address)
        {
            using var memory = new NativeMemory();
            Check(tr_network_kill(Pointer, memory.Text(address)));
        }

        /// <inheritdoc/>
        public override void Dispose()
        {
            endpoints.ForEach(endpoint => endpoint.Close());
            base.Dispose();
        }

        private protected override void Free() => tr_network_destroy(network);

        private void Check(Status status) => TreeringException.Check(status, tr_network_error(network));

        private sealed class Endpoint : Transport
        {
            public Endpoint(SimulatedNetwork owner, tr_transport table)
            {
                DependOn(owner);
                Table = table;
            }

            private protected override void Free()
            {
            }
        }
    }
}
