/* The rendezvous of `treering meet`, on the in-memory network and virtual time. */
#include "support/transport_user.h"
#include "tools/cli/meet/rendezvous.h"

#include <stdio.h>
#include <string.h>

enum { MAX_USERS = 70, NO_ANSWER = -1 };

static tr_network *network;
static rendezvous service;
static transport_user users[MAX_USERS];
static uint32_t user_count;

static void set_up(void) {
    network = tr_network_create(&(tr_network_desc){0}, NULL);
    require(network && !tr_network_add(network, "meet", &service.transport), "no network");
}

static void tear_down(void) {
    tr_network_destroy(network);
}

TestSuite(rendezvous, .init = set_up, .fini = tear_down);

static void pass_ms(uint64_t ms) {
    tr_network_advance(network, ms * MS);
    for (int turn = 0; turn < 2; turn++) {
        rendezvous_update(&service, tr_network_clock(network, "meet"));
        for (uint32_t i = 0; i < user_count; i++) {
            transport_user_poll(&users[i], tr_network_clock(network, "meet"));
        }
    }
}

/* `format` makes an address of the user's number. */
static transport_user *connect_from(const char *format) {
    transport_user *user = &users[user_count++];
    char address[64];
    (void)snprintf(address, sizeof address, format, user_count, user_count);
    require(!tr_network_add(network, address, &user->transport) && !transport_user_dial(user, "meet"), "cannot call");
    pass_ms(0);
    return user;
}

static int verdict_of(const transport_user *user) {
    return user->received && user->size == 2 && user->latest[0] == MEET_ANSWER ? user->latest[1] : NO_ANSWER;
}

static void require_turned_out(const transport_user *user, meet_verdict verdict) {
    require(user->disconnected == 1 && verdict_of(user) == (int)verdict, "user %td has the verdict %d, not %d",
            user - users, verdict_of(user), verdict);
}

static transport_user *enter_from(const char *format, uint8_t room, uint8_t name) {
    transport_user *user = connect_from(format);
    const meet_enter entry = {MEET_ENTER, MEET_VERSION, {{[31] = room}}, {{name}}};
    (void)transport_user_send(user, true, &entry, sizeof entry);
    pass_ms(0);
    return user;
}

static transport_user *enter(uint8_t room, uint8_t name) {
    transport_user *user = enter_from("10.0.0.%u:1", room, name);
    require(verdict_of(user) == MEET_WELCOME, "not welcome");
    user->received = 0;
    return user;
}

static void send_to(transport_user *from, uint8_t name, size_t body_size) {
    uint8_t bytes[TR_MAX_PACKET] = {MEET_MESSAGE, name, [MEET_MESSAGE_HEAD] = 42};
    require(!transport_user_send(from, false, bytes, MEET_MESSAGE_HEAD + body_size), "cannot send");
}

Test(rendezvous, a_message_goes_unchanged_to_one_member_of_the_same_room) {
    transport_user *outsider = enter(2, 2), *a = enter(1, 1), *b = enter(1, 2), *c = enter(1, 3);
    send_to(a, 2, MEET_MAX_BODY);
    send_to(a, 1, 1);
    send_to(a, 9, 1);
    send_to(outsider, 1, 1);
    send_to(outsider, 0, 1);
    pass_ms(0);
    require(b->received == 1 && b->size == sizeof(meet_message) && b->latest[MEET_MESSAGE_HEAD] == 42, "not passed");
    require(a->received + c->received + outsider->received == 0, "another got a message");
    require(service.stats.passed == 1 && service.stats.dropped == 4, "wrong counts");
}

Test(rendezvous, messages_to_anyone_go_to_each_in_turn) {
    transport_user *a = enter(1, 1), *b = enter(1, 2), *c = enter(1, 3), *stranger = connect_from("10.0.1.%u:1");
    for (uint32_t sent = 1; sent <= 4; sent++) {
        send_to(b, 0, 1);
        pass_ms(0);
        require(a->received == (sent + 1) / 2 && c->received == sent / 2, "message %u went astray", sent);
    }
    require(b->received + stranger->received == 0, "another got a message");
}

Test(rendezvous, no_message_is_kept_for_a_later_member) {
    send_to(enter(1, 1), 2, 1);
    pass_ms(0);
    const transport_user *late = enter(1, 2);
    pass_ms(100);
    require(late->received == 0, "it was kept");
}

Test(rendezvous, the_rate_is_limited_for_each_member) {
    transport_user *a = enter(1, 1), *b = enter(1, 2);
    for (uint32_t second = 0; second < 3; second++) {
        for (int i = 0; i < 500; i++) {
            send_to(a, 2, 1);
        }
        send_to(b, 1, 1);
        pass_ms(1000);
        require(b->received == 200 + 100 * second && a->received == second + 1, "%u have passed", b->received);
    }
}

Test(rendezvous, bad_messages_end_the_connection) {
    const struct {
        bool entered;
        uint8_t bytes[TR_MAX_PACKET];
        uint32_t size;
        meet_verdict verdict;
    } rows[] = {{false, {MEET_ENTER, MEET_VERSION + 1}, 2, MEET_OTHER_VERSION},
                {false, {0}, 0, MEET_BAD_MESSAGE},
                {false, {MEET_ENTER, MEET_VERSION, [34] = 1}, sizeof(meet_enter) - 1, MEET_BAD_MESSAGE},
                {false, {MEET_ENTER, MEET_VERSION, [34] = 1}, sizeof(meet_enter) + 1, MEET_BAD_MESSAGE},
                {false, {MEET_ENTER, MEET_VERSION}, sizeof(meet_enter), MEET_BAD_MESSAGE},
                {false, {MEET_MESSAGE, 1}, sizeof(meet_enter), MEET_BAD_MESSAGE},
                {true, {MEET_MESSAGE, 1}, MEET_MESSAGE_HEAD - 1, MEET_BAD_MESSAGE},
                {true, {MEET_MESSAGE, 1}, MEET_MESSAGE_HEAD + 1025, MEET_BAD_MESSAGE},
                {true, {MEET_ENTER, MEET_VERSION, [34] = 1}, sizeof(meet_enter), MEET_BAD_MESSAGE},
                {true, {MEET_ANSWER, 1}, 20, MEET_BAD_MESSAGE}};
    const transport_user *witness = enter(0, 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        transport_user *user = rows[i].entered ? enter(0, 2) : connect_from("10.0.0.%u:1");
        require(!transport_user_send(user, true, rows[i].bytes, rows[i].size), "cannot send");
        pass_ms(0);
        require_turned_out(user, rows[i].verdict);
    }
    require(witness->received + witness->disconnected == 0 && service.count == 1, "another was affected");
}

Test(rendezvous, a_connection_has_a_limited_life) {
    const transport_user *idle = connect_from("10.0.0.%u:1"), *member = enter(1, 1);
    pass_ms(4999);
    require(!idle->disconnected, "too soon");
    pass_ms(1);
    require_turned_out(idle, MEET_TIME_UP);
    pass_ms(24 * 3600 * 1000 - 5001);
    require(!member->disconnected, "too soon");
    pass_ms(1);
    require_turned_out(member, MEET_TIME_UP);
}

Test(rendezvous, a_full_room_takes_only_a_member_that_comes_back) {
    for (uint8_t name = 1; name <= 64; name++) {
        enter(1, name);
    }
    require_turned_out(enter_from("10.0.0.%u:1", 1, 65), MEET_ROOM_FULL);
    enter(2, 65);
    const transport_user *again = enter(1, 5);
    require_turned_out(&users[4], MEET_REPLACED);
    send_to(&users[0], 5, 1);
    transport_user_hang_up(&users[1]);
    pass_ms(0);
    require(again->received == 1, "the name has not moved");
    enter(1, 65);
}

static void require_limit_per_address(const char *same, const char *other) {
    for (uint8_t room = 0; room < 64; room++) {
        require(verdict_of(enter_from(same, room, 1)) == MEET_WELCOME, "not welcome");
    }
    require_turned_out(connect_from(same), MEET_ADDRESS_FULL);
    require(verdict_of(enter_from(other, 0, 2)) == MEET_WELCOME, "another address is not welcome");
}

Test(rendezvous, one_ipv4_address_has_a_limited_share) {
    require_limit_per_address("10.0.0.1:%u", "10.0.0.2:%u");
}

Test(rendezvous, one_ipv6_network_has_a_limited_share) {
    require_limit_per_address("[2001:db8:0:1::%u]:%u", "[2001:db8:0:2::%u]:%u");
}
