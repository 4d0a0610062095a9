/* Host 0 streams to host 1 without pause, over a slow link on virtual time. The oracle is the link itself: it knows how
 * long an input that is sent now waits in its queue. */
#include "bench/datagram_network.h"
#include "support/transport_user.h"

#include <string.h>

#define MEGABIT UINT64_C(1000000)

static datagram_network net;
static tr_udp *udp[DATAGRAM_HOSTS];
static transport_user users[DATAGRAM_HOSTS];
static transport_user *const sender = &users[0], *const receiver = &users[1];
static uint64_t receiver_ns;

/* What a test may set between open_hosts and stream. */
static struct oddities {
    uint32_t fast_percent;  /* of the receiver's clock */
    bool flushes_twice;     /* the sender, a millisecond apart */
    double download_window; /* in packets, of a TCP download over the same link */
    double download_due;
    uint64_t download_ns, download_cut_ns;
} odd;

static void run_everyone(uint32_t frames) {
    for (uint32_t i = 0; i < frames * DATAGRAM_HOSTS; i++) {
        transport_user_poll(&users[i % DATAGRAM_HOSTS], net.now_ns += 5 * MS);
    }
}

static void open_hosts(datagram_network conditions, uint64_t seed) {
    net = conditions;
    net.loss = 0;
    net.queue_ns = net.queue_ns ? net.queue_ns : 400 * MS;
    datagram_network_open(&net, seed);
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        const tr_datagrams datagrams = datagram_network_host(&net, i);
        udp[i] = tr_udp_create(&(tr_udp_desc){.unencrypted = true, .datagrams = &datagrams}, NULL);
        require(udp[i], "cannot create a transport");
        users[i] = (transport_user){.transport = tr_udp_transport(udp[i])};
    }
    require(!transport_user_dial(receiver, "0"), "cannot dial");
    run_everyone(100);
    require(sender->connected == 1, "not connected");
    net.loss = conditions.loss;
    odd = (struct oddities){.download_ns = net.now_ns};
    receiver_ns = net.now_ns + tr_rng_below(&net.rng, 16 * MS);
}

static void close_hosts(void) {
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        tr_udp_destroy(udp[i]);
    }
    datagram_network_close(&net);
}

/* Its window grows by a packet in each round trip, and shrinks when the queue overflows. */
static void download_until(uint64_t now_ns) {
    uint64_t *free_ns = &net.hosts[1].link_free_ns;
    for (; odd.download_window > 0 && odd.download_ns < now_ns; odd.download_ns += MS) {
        *free_ns = *free_ns > odd.download_ns ? *free_ns : odd.download_ns;
        const uint64_t round_trip_ns = 2 * net.latency_ns + *free_ns - odd.download_ns;
        odd.download_window += (double)MS / (double)round_trip_ns;
        odd.download_due += odd.download_window * MS / (double)round_trip_ns;
        const uint64_t packets = (uint64_t)odd.download_due;
        odd.download_due -= (double)packets;
        if (*free_ns <= odd.download_ns + net.queue_ns) {
            *free_ns += packets * 1500 * 8 * 1000 * MS / net.bits_per_second;
        } else if (odd.download_ns > odd.download_cut_ns) {
            odd.download_window *= 0.7;
            odd.download_cut_ns = odd.download_ns + round_trip_ns;
        }
    }
}

typedef struct outcome {
    uint32_t link_percent, waited_percent; /* of the link that the stream used, and of the inputs that waited at all */
    uint32_t mean_us, longest_ms;
} outcome;

/* `foreign_ms` is how long a queue other traffic keeps on the link. */
static outcome stream(uint32_t seconds, uint32_t sender_rate, uint32_t receiver_rate, uint32_t foreign_ms) {
    const uint32_t frames = seconds * sender_rate;
    const uint64_t received_before = receiver->received;
    uint64_t *link_free_ns = &net.hosts[1].link_free_ns;
    uint64_t total_ns = 0;
    uint64_t longest_ns = 0;
    uint32_t waited = 0;
    for (uint32_t frame = 0; frame < frames; frame++) {
        const uint64_t now_ns = net.now_ns + 1000 * MS / sender_rate - odd.flushes_twice * MS;
        for (; receiver_ns < now_ns; receiver_ns += 1000 * MS / receiver_rate) {
            net.now_ns = receiver_ns;
            transport_user_poll(receiver, receiver_ns + receiver_ns / 100 * odd.fast_percent);
        }
        download_until(now_ns);
        *link_free_ns = *link_free_ns > now_ns + foreign_ms * MS ? *link_free_ns : now_ns + foreign_ms * MS;
        const uint64_t wait_ns = *link_free_ns - now_ns;
        total_ns += wait_ns;
        waited += wait_ns > 0;
        longest_ns = wait_ns > longest_ns ? wait_ns : longest_ns;
        transport_user_fill_backlog(sender);
        transport_user_poll(sender, net.now_ns = now_ns);
        if (odd.flushes_twice) {
            transport_user_poll(sender, net.now_ns += MS);
        }
    }
    const uint64_t bits = (receiver->received - received_before) * TR_MAX_RELIABLE * 8;
    return (outcome){bits * 100 / seconds / net.bits_per_second, waited * 100 / frames, total_ns / frames / 1000,
                     longest_ns / MS};
}

#define DESCRIBED(o)                                                                                     \
    "%u%% of the link; %u%% of the inputs waited, %u us on average and at most %u ms", (o).link_percent, \
        (o).waited_percent, (o).mean_us, (o).longest_ms

Test(congestion, uses_most_of_a_link_while_nearly_no_input_waits_and_none_for_a_frame) {
    static const uint32_t rates[][2] = {{60, 60}, {60, 61}, {61, 60}, {60, 144}, {144, 60}, {60, 1000}, {30, 31}};
    for (uint64_t seed = 0; seed < 6 * COUNT_OF(rates); seed++) {
        tr_rng rng = tr_rng_seed(seed, 0);
        const uint32_t *rate = rates[seed % COUNT_OF(rates)];
        datagram_network link = {.latency_ns = (1 + tr_rng_below(&rng, 100)) * MS};
        link.bits_per_second = 4 * MEGABIT + tr_rng_below(&rng, 12 * MEGABIT);
        open_hosts(link, seed);
        const outcome o = stream(12, rate[0], rate[1], 0);
        const uint32_t frame_ms = rate[0] < 60 ? 1000 / rate[0] : 16;
        cr_expect(o.link_percent >= 60 && o.waited_percent <= 7 && o.mean_us < 40 * frame_ms &&
                      o.longest_ms <= frame_ms,
                  DESCRIBED(o));
        close_hosts();
    }
}

Test(congestion, keeps_the_queue_short_and_the_stream_going_on_a_bad_link) {
    static const struct {
        uint64_t megabits, jitter_ms;
        uint32_t loss, link_percent;
    } rows[] = {{1, 0, 0, 60}, {10, 30, 0, 55}, {10, 0, 2, 60}, {10, 20, 5, 50}, {10, 0, 12, 40}};
    for (uint64_t seed = 0; seed < 3 * COUNT_OF(rows); seed++) {
        const size_t i = seed % COUNT_OF(rows);
        open_hosts((datagram_network){.latency_ns = 40 * MS,
                                      .jitter_ns = rows[i].jitter_ms * MS,
                                      .bits_per_second = rows[i].megabits * MEGABIT,
                                      .loss = rows[i].loss},
                   seed);
        const outcome o = stream(10, 60, 62, 0);
        cr_expect(o.link_percent >= rows[i].link_percent && o.mean_us < 4000 && o.longest_ms < 70, DESCRIBED(o));
        close_hosts();
    }
}

Test(congestion, follows_a_link_that_becomes_slower_and_then_faster) {
    open_hosts((datagram_network){.latency_ns = 30 * MS, .bits_per_second = 10 * MEGABIT}, 1);
    stream(4, 60, 61, 0);
    for (uint64_t megabits = 3; megabits <= 12; megabits += 9) {
        net.bits_per_second = megabits * MEGABIT;
        stream(megabits == 3 ? 2 : 14, 60, 61, 0);
        const outcome o = stream(10, 60, 61, 0);
        cr_expect(o.link_percent >= 60 && o.longest_ms <= 20, DESCRIBED(o));
    }
    close_hosts();
}

Test(congestion, is_not_starved_by_a_queue_that_other_traffic_keeps) {
    open_hosts((datagram_network){.latency_ns = 30 * MS, .bits_per_second = 10 * MEGABIT}, 1);
    stream(2, 60, 61, 0);
    const outcome o = stream(10, 60, 61, 80);
    cr_expect(o.link_percent >= 50 && o.mean_us < 82000, DESCRIBED(o));
    close_hosts();
}

Test(congestion, keeps_a_share_of_the_link_beside_a_download) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        open_hosts((datagram_network){.latency_ns = (15 + 3 * seed) * MS,
                                      .bits_per_second = 10 * MEGABIT,
                                      .queue_ns = 100 * MS},
                   seed);
        odd.download_window = 60;
        const outcome o = stream(30, 60, 61, 0);
        cr_expect(o.link_percent >= 20 && o.link_percent <= 70, DESCRIBED(o));
        close_hosts();
    }
}

/* A loading screen, a window in the background and a server with few ticks all have long frames. */
Test(congestion, keeps_going_with_long_or_uneven_frames_and_with_a_fast_clock) {
    static const struct {
        uint32_t sender_rate, receiver_rate;
        struct oddities odd;
    } rows[] = {{5, 61}, {2, 61}, {60, 5}, {60, 2}, {30, 61, {.flushes_twice = true}}, {60, 61, {.fast_percent = 10}}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        open_hosts((datagram_network){.latency_ns = 25 * MS, .bits_per_second = 5 * MEGABIT}, i);
        odd = rows[i].odd;
        stream(25, rows[i].sender_rate, rows[i].receiver_rate, 0);
        const outcome o = stream(10, rows[i].sender_rate, rows[i].receiver_rate, 0);
        cr_expect(o.link_percent >= 40, "row %zu: %u%% of the link", i, o.link_percent);
        close_hosts();
    }
}

/* The first window leaves within two frames, and the receiver then hears nothing for a round trip. */
Test(congestion, does_not_take_the_wait_for_its_first_window_for_a_slow_link) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        open_hosts((datagram_network){.latency_ns = 100 * MS, .bits_per_second = 4 * MEGABIT}, seed);
        const outcome o = stream(2, 60, 20, 0);
        cr_expect(o.link_percent >= 35, DESCRIBED(o));
        close_hosts();
    }
}

/* Until the sender has learnt how long its frames are, it sends less than its pace. */
Test(congestion, does_not_take_its_own_long_frames_for_a_slow_link) {
    open_hosts((datagram_network){.latency_ns = 50 * MS, .bits_per_second = 4 * MEGABIT}, 1);
    const outcome o = stream(8, 5, 61, 0);
    cr_expect(o.link_percent >= 35, DESCRIBED(o));
    close_hosts();
}

Test(congestion, leaves_room_for_inputs_on_a_throttled_link) {
    open_hosts((datagram_network){.latency_ns = 50 * MS, .bits_per_second = 128000, .queue_ns = 1000 * MS}, 1);
    stream(5, 60, 61, 0);
    const outcome o = stream(30, 60, 61, 0);
    cr_expect(o.link_percent >= 40 && o.mean_us < 40000, DESCRIBED(o));
    close_hosts();
}

/* This link shows that it is full by loss alone. */
Test(congestion, gives_way_on_a_link_with_hardly_any_queue) {
    open_hosts((datagram_network){.latency_ns = 30 * MS, .bits_per_second = 20 * MEGABIT, .queue_ns = 15 * MS}, 1);
    stream(5, 60, 61, 0);
    net.bits_per_second = 5 * MEGABIT;
    stream(2, 60, 61, 0);
    const uint64_t sent_before = net.hosts[1].bytes_to;
    const outcome o = stream(5, 60, 61, 0);
    const uint64_t offered_percent = (net.hosts[1].bytes_to - sent_before) * 8 * 100 / 5 / net.bits_per_second;
    cr_expect(o.link_percent >= 50 && offered_percent < o.link_percent + 12, "%d%% offered, and %u%% used",
              (int)offered_percent, o.link_percent);
    close_hosts();
}

static tr_datagrams plain;
static uint64_t streamed_before_input;

static bool send_and_note(void *user, const tr_route *route, const void *data, size_t size) {
    streamed_before_input = route->remote.bytes[0] == 3 ? net.hosts[1].bytes_to : streamed_before_input;
    return plain.send(user, route, data, size);
}

/* A host's connections share its uplink, so a newcomer's state must not go ahead of another player's inputs. */
Test(congestion, sends_the_inputs_of_every_connection_ahead_of_a_stream) {
    open_hosts((datagram_network){0}, 1);
    plain = datagram_network_host(&net, 0);
    tr_datagrams noting = plain;
    noting.send = send_and_note;
    tr_udp_destroy(udp[0]);
    udp[0] = tr_udp_create(&(tr_udp_desc){.unencrypted = true, .datagrams = &noting}, NULL);
    *sender = (transport_user){.transport = tr_udp_transport(udp[0])};
    tr_connection connections[DATAGRAM_HOSTS];
    for (uint32_t i = 1; i < DATAGRAM_HOSTS; i++) {
        require(!transport_user_dial(&users[i], "0"), "cannot dial");
        run_everyone(10);
        connections[i] = sender->connection;
    }
    sender->connection = connections[1];
    transport_user_fill_backlog(sender);
    sender->connection = connections[2];
    cr_assert_eq(transport_user_send_number(sender, false, 0, 4), TR_OK);
    const uint64_t before = net.hosts[1].bytes_to;
    transport_user_poll(sender, net.now_ns += 16 * MS);
    cr_assert(streamed_before_input == before && net.hosts[1].bytes_to > before + TR_MAX_DATAGRAM);
    close_hosts();
}

Test(congestion, delivers_a_stream_though_the_time_stands_still) {
    open_hosts((datagram_network){0}, 1);
    for (uint32_t i = 0; i < 4; i++) {
        cr_assert_eq(transport_user_send_number(sender, true, i, TR_MAX_RELIABLE), TR_OK);
    }
    for (uint32_t turn = 0; turn < 200; turn++) {
        transport_user_poll(&users[turn % 2], net.now_ns);
    }
    cr_assert(transport_user_counted_to(receiver, 4));
    close_hosts();
}
