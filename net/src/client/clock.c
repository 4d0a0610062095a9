/* A client keeps two times: the present that it predicts, ahead of the server so that its inputs arrive in time, and
 * the view, behind the newest state so that there is always one to interpolate towards. The server measures each report
 * against the client's steady clock, which is never corrected. So there is no loop that could swing. */
#include "state.h"

/* An estimate follows a worse sample quickly and a better one slowly, and so rides on top of the jitter. */
#define WORSE 0.5
#define BETTER 0.02
#define MARGIN_TICKS 1.0
#define SPARE_PER_LATE_RUN 0.5
#define SPARE_LEAK_PER_SECOND 0.2
#define MOST_SPARE_SECONDS 0.2
#define SETTLING_SECONDS 0.5
#define MOST_CORRECTION 0.1
#define LEAP_SECONDS 0.25
#define STATES_BEHIND 3

static double rate_of(const tr_client *client) {
    return client->world->registry.origin.tick_rate;
}

static void follow(double *estimate, double sample, bool worse) {
    *estimate += (sample - *estimate) * (worse ? WORSE : BETTER);
}

double tr_steady_clock(const tr_client *client) {
    return (double)client->port.now_ns / TR_SECOND_NS * rate_of(client);
}

void tr_client_clock_hear(tr_client *client, const tr_state_header *header) {
    tr_client_clock *clock = &client->stay.clock;
    const tr_arrival *before = &client->stay.arriving;
    const double lag = (double)header->tick - tr_steady_clock(client);
    if (!before->number) {
        clock->lag = lag;
    } else if (header->tick > before->tick) {
        const double spacing = (double)(header->tick - before->tick) / (double)(header->number - before->number);
        follow(&clock->lag, lag, lag < clock->lag || lag > clock->lag + LEAP_SECONDS * rate_of(client));
        follow(&clock->spacing, spacing, false);
        clock->spacing = clock->has_spacing ? clock->spacing : spacing;
        clock->has_spacing = true;
    }
}

void tr_client_clock_steer(tr_client *client, const tr_state_header *header) {
    tr_stay *stay = &client->stay;
    tr_client_clock *clock = &stay->clock;
    const double lead =
        (header->offset >> 63 ? -(double)(0 - header->offset) : (double)header->offset) / TR_CLOCK_PARTS;
    if (header->flags & TR_HAS_OFFSET) {
        follow(&clock->lead, lead, lead > clock->lead || lead < clock->lead - LEAP_SECONDS * rate_of(client));
        clock->lead = clock->has_lead ? clock->lead : lead;
        clock->has_lead = true;
    }
    const bool late = header->late_inputs > stay->late_inputs;
    if (late) {
        client->port.stats.late_inputs += header->late_inputs - stay->late_inputs;
        stay->late_inputs = header->late_inputs;
    }
    /* A long run of them is a stall or a new latency, which spare lead does nothing for. */
    if (late && !clock->was_late) {
        clock->spare = TR_MIN(clock->spare + SPARE_PER_LATE_RUN, MOST_SPARE_SECONDS * rate_of(client));
    }
    clock->was_late = late;
}

/* An input leaves with the first update after its tick is due, up to a frame late. */
static double present_goal(const tr_client *client) {
    const tr_client_clock *clock = &client->stay.clock;
    return tr_steady_clock(client) + clock->lead + clock->frame + MARGIN_TICKS + clock->spare;
}

static double view_goal(const tr_client *client) {
    const tr_client_clock *clock = &client->stay.clock;
    const double behind =
        client->interpolation_ms ? client->interpolation_ms * rate_of(client) / 1000 : STATES_BEHIND * clock->spacing;
    return tr_clamp(tr_steady_clock(client) + clock->lag - behind, 0, (double)client->stay.arriving.tick);
}

uint64_t tr_client_clock_start(tr_client *client) {
    tr_client_clock *clock = &client->stay.clock;
    const uint64_t room = TR_MIN(client->window, client->last_tick - client->reached);
    clock->owed = clock->has_lead ? tr_clamp(present_goal(client) - (double)client->reached, 0, (double)room) : 0;
    clock->view = client->stay.running ? clock->view : view_goal(client);
    return client->reached + (uint64_t)TR_MAX(clock->owed - clock->frame - MARGIN_TICKS, 0);
}

static double speed_for(const tr_client *client, double error) {
    return 1 + tr_clamp(error / (SETTLING_SECONDS * rate_of(client)), -MOST_CORRECTION, MOST_CORRECTION);
}

void tr_client_clock_advance(tr_client *client, double ticks) {
    tr_client_clock *clock = &client->stay.clock;
    const double leap = LEAP_SECONDS * rate_of(client);
    /* One long frame is a hitch, which no lead could have covered. */
    clock->frame += (TR_MIN(ticks, leap) - clock->frame) * (client->stay.running ? BETTER : WORSE);
    clock->spare = TR_MAX(clock->spare - SPARE_LEAK_PER_SECOND * ticks / rate_of(client), 0);
    if (!client->stay.running || !clock->has_lead) {
        return;
    }
    const double error = present_goal(client) - ((double)client->reached + clock->owed + ticks);
    client->port.stats.speed = error < -leap ? 0.5 : speed_for(client, error);
    client->channel.stats.advantage = -error;
    /* While it is far behind, every input is late. */
    clock->owed += ticks * client->port.stats.speed + (error > leap / 2 ? error : 0);
    clock->owed = TR_MIN(clock->owed, client->window + 1.0);
}

void tr_client_clock_move_view(tr_client *client, double ticks) {
    tr_client_clock *clock = &client->stay.clock;
    const double error = view_goal(client) - (clock->view + ticks);
    const double step = error > LEAP_SECONDS * rate_of(client) ? error + ticks : ticks * speed_for(client, error);
    clock->view = TR_MIN(clock->view + step, (double)client->stay.arriving.tick);
    client->stay.replica.needed_tick = tr_client_tick(client, (uint64_t)clock->view);
}
