/* The macros of the public headers work in C++17, and the library links from it. */
#include <treering/treering.h>

#include <cstdio>

namespace {

enum Mood : int32_t { CALM, ANGRY };

struct Part {
    int32_t weight;
};

struct Ship {
    tr_vec2 at;
    tr_fix speed;
    Mood mood;
    Mood crew[2];
    uint8_t cargo[4];
    Part hull;
    Part guns[3];
};

constexpr tr_field part_fields[] = {TR_FIELD(Part, weight)};
static_assert(part_fields[0].kind == TR_KIND_I32);
static_assert(TR_FIX(1.5) == TR_FIX_ONE + TR_FIX_ONE / 2);

} // namespace

int main() {
    const tr_type_desc desc = {TR_STRUCT(Ship),
                               {TR_FIELD(Ship, at), TR_FIX_FIELD(Ship, speed), TR_FIELD_AS(Ship, mood, TR_KIND_ENUM),
                                TR_ARRAY_AS(Ship, crew, TR_KIND_ENUM), TR_ARRAY(Ship, cargo),
                                TR_NESTED(Ship, hull, part_fields), TR_NESTED_ARRAY(Ship, guns, part_fields)}};
    tr_world *world = tr_world_create(nullptr, nullptr);
    if (world == nullptr) {
        return 1;
    }
    Ship ship{};
    ship.speed = TR_FIX(2);
    const tr_type type = tr_register(world, &desc);
    const auto *stored =
        static_cast<const Ship *>(tr_read(world, tr_add_child(world, tr_scene(world), type, &ship), type));
    const bool kept = stored != nullptr && stored->speed == ship.speed;
    if (!kept) {
        (void)std::fprintf(stderr, "the ship was not kept: %s\n", tr_world_error(world)->message);
    }
    tr_world_destroy(world);
    return kept ? 0 : 1;
}
