#include "store.h"

#include <entt/entity/registry.hpp>
#include <vector>

namespace {

struct world {
    entt::registry registry;
    std::vector<entt::entity> ids;
};

world &world_of(void *state) {
    return *static_cast<world *>(state);
}

void *create(uint32_t units) {
    return new world{entt::registry{}, std::vector<entt::entity>(units)};
}

void destroy(void *state) {
    delete &world_of(state);
}

void spawn_all(void *state) {
    auto &[registry, ids] = world_of(state);
    for (uint32_t i = 0; i < ids.size(); i++) {
        const unit u = unit_born(i, 0);
        const entt::entity id = registry.create();
        registry.emplace<Position>(id, u.position);
        registry.emplace<Velocity>(id, u.velocity);
        registry.emplace<Health>(id, u.health);
        registry.emplace<Stats>(id, u.stats);
        ids[i] = id;
    }
}

void dispose_all(void *state) {
    auto &[registry, ids] = world_of(state);
    for (const entt::entity id : ids) {
        registry.destroy(id);
    }
}

void mix(void *state, const uint32_t *losers, const uint32_t *gainers, uint32_t count) {
    auto &[registry, ids] = world_of(state);
    for (uint32_t i = 0; i < count; i++) {
        registry.erase<Velocity>(ids[losers[i]]);
    }
    for (uint32_t i = 0; i < count; i++) {
        registry.emplace<Velocity>(ids[gainers[i]], unit_born(gainers[i], 0).velocity);
    }
}

uint64_t iterate(void *state) {
    uint64_t sum = 0;
    world_of(state).registry.view<const Position, const Velocity>().each(
        [&sum](const Position &p, const Velocity &v) { sum += weigh(&p, &v); });
    return sum;
}

uint64_t get(void *state, const uint32_t *picks, uint32_t count) {
    auto &[registry, ids] = world_of(state);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += static_cast<uint64_t>(registry.get<Position>(ids[picks[i]]).at.x);
    }
    return sum;
}

unit read_unit(void *state, uint32_t index) {
    auto &[registry, ids] = world_of(state);
    const auto [position, velocity, health, stats] = registry.get<Position, Velocity, Health, Stats>(ids[index]);
    return {position, velocity, health, stats};
}

size_t count(void *state) {
    entt::registry &registry = world_of(state).registry;
    size_t total = registry.storage<entt::entity>().free_list();
    for (const auto [name, pool] : registry.storage()) {
        total += pool.size();
    }
    return total;
}

} // namespace

const store *entt_store(void) {
    static const store table = {create, destroy, spawn_all, dispose_all, mix, iterate, get, read_unit, count};
    return &table;
}
