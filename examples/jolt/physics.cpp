/* Jolt's SaveState holds only what a step changes, and RestoreState needs the same bodies to exist under the same ids.
 * So a save begins with a table of the bodies, and a load first creates and destroys bodies until it matches. */
#include "physics.h"

#include <Jolt/Jolt.h> // before Jolt's other headers

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/StateRecorder.h>
#include <Jolt/RegisterTypes.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <tuple>
#include <vector>

namespace {

enum Layer : JPH::ObjectLayer { FIXED, MOVING, LAYERS };

constexpr float FALLEN_BELOW = -5;
constexpr uint32_t CONTACTS_PER_BODY = 4, SCRATCH_PER_BODY = 4096;

/* One row of the table. The generation is part of Jolt's id, so that a new body inherits no cached contact. */
struct Slot {
    uint8_t kind = BODY_NONE, generation = 0;
};

/* Jolt's own StateRecorderImpl copies through a stringstream. This works in place, and counts on past the end. */
class Stream final : public JPH::StateRecorder {
  public:
    Stream(const void *from, void *to, size_t size)
        : from_(static_cast<const uint8_t *>(from)), to_(static_cast<uint8_t *>(to)), size_(size) {
    }

    void WriteBytes(const void *data, size_t count) override {
        at_ += count;
        if (at_ <= size_) {
            std::memcpy(to_ + at_ - count, data, count);
        }
    }

    void ReadBytes(void *data, size_t count) override {
        at_ += count;
        if (at_ <= size_) {
            std::memcpy(data, from_ + at_ - count, count);
        } else {
            std::memset(data, 0, count);
        }
    }

    bool IsEOF() const override {
        return at_ > size_;
    }
    bool IsFailed() const override {
        return at_ > size_;
    }
    size_t position() const {
        return at_;
    }

  private:
    const uint8_t *from_;
    uint8_t *to_;
    size_t size_, at_ = 0;
};

class HitListener final : public JPH::ContactListener {
  public:
    explicit HitListener(std::vector<Hit> *hits) : hits_(hits) {
    }

    void OnContactAdded(const JPH::Body &a, const JPH::Body &b, const JPH::ContactManifold & /*manifold*/,
                        JPH::ContactSettings & /*settings*/) override {
        const JPH::Body &ball = a.GetUserData() == BODY_BALL ? a : b;
        const JPH::Body &crate = a.GetUserData() == BODY_BALL ? b : a;
        if (ball.GetUserData() == BODY_BALL && crate.GetUserData() == BODY_CRATE) {
            hits_->push_back({{ball.GetID().GetIndex()}, {crate.GetID().GetIndex()}});
        }
    }

  private:
    std::vector<Hit> *hits_;
};

JPH::Vec3 to_jolt(Vector v) {
    return {v.x, v.y, v.z};
}

/* Jolt's globals are set up once for the process, even if it loads two copies of the game. */
void start_jolt() {
    if (JPH::Factory::sInstance == nullptr) {
        JPH::RegisterDefaultAllocator();
        JPH::Factory::sInstance = new JPH::Factory;
        JPH::RegisterTypes();
    }
}

} // namespace

struct Physics {
    std::vector<Slot> slots; /* slot 0 is the floor's */
    std::array<JPH::BodyCreationSettings, BODY_KINDS> settings;
    JPH::BroadPhaseLayerInterfaceTable layers{LAYERS, LAYERS};
    JPH::ObjectLayerPairFilterTable pairs{LAYERS};
    std::optional<JPH::ObjectVsBroadPhaseLayerFilterTable> broad_pairs;
    std::optional<JPH::TempAllocatorImplWithMallocFallback> scratch;
    JPH::JobSystemSingleThreaded jobs{JPH::cMaxPhysicsJobs};
    JPH::PhysicsSystem system;

    /* Scratch, which no later tick reads. */
    std::vector<Hit> hits;
    std::vector<Body> fallen;
    HitListener listener{&hits};
};

namespace {

JPH::BodyID id_of(const Physics *physics, Body body) {
    return JPH::BodyID(body.slot, physics->slots[body.slot].generation);
}

JPH::BodyInterface &bodies_of(Physics *physics) {
    return physics->system.GetBodyInterfaceNoLock();
}

/* The id is given, since the one that Jolt would choose depends on the bodies that undone ticks made. */
JPH::BodyID create_body(Physics *physics, Body body, Vector position) {
    JPH::BodyCreationSettings settings = physics->settings[physics->slots[body.slot].kind];
    settings.mPosition = to_jolt(position);
    return bodies_of(physics).CreateBodyWithID(id_of(physics, body), settings)->GetID();
}

bool match_table(Physics *physics, const uint8_t *table) {
    JPH::Array<JPH::BodyID> added;
    bool valid = true;
    for (uint32_t i = 1; valid && i < physics->slots.size(); i++) {
        const Slot wanted = {table[i * sizeof(Slot)], table[i * sizeof(Slot) + 1]};
        Slot &slot = physics->slots[i];
        valid = wanted.kind < BODY_KINDS;
        if (!valid || (slot.kind == wanted.kind && slot.generation == wanted.generation)) {
            continue;
        }
        if (slot.kind != BODY_NONE) {
            physics_remove(physics, {i});
        }
        slot = wanted;
        if (slot.kind != BODY_NONE) {
            added.push_back(create_body(physics, {i}, {}));
        }
    }
    /* In one batch, since a late joiner adds them all, and single adds make a poor broad phase. */
    JPH::BodyInterface &bodies = bodies_of(physics);
    const int count = static_cast<int>(added.size());
    if (count > 0) {
        bodies.AddBodiesFinalize(added.data(), count, bodies.AddBodiesPrepare(added.data(), count),
                                 JPH::EActivation::DontActivate);
    }
    return valid;
}

} // namespace

Physics *physics_create(uint32_t capacity, float floor_side) {
    start_jolt();
    auto *physics = new Physics;
    physics->slots.resize(capacity + 1);
    physics->layers.MapObjectToBroadPhaseLayer(FIXED, JPH::BroadPhaseLayer(FIXED));
    physics->layers.MapObjectToBroadPhaseLayer(MOVING, JPH::BroadPhaseLayer(MOVING));
    physics->pairs.EnableCollision(MOVING, FIXED);
    physics->pairs.EnableCollision(MOVING, MOVING);
    physics->broad_pairs.emplace(physics->layers, LAYERS, physics->pairs, LAYERS);
    physics->scratch.emplace(capacity * SCRATCH_PER_BODY);
    physics->system.Init(capacity + 1, 0, 2 * capacity * CONTACTS_PER_BODY, capacity * CONTACTS_PER_BODY,
                         physics->layers, *physics->broad_pairs, physics->pairs);
    physics->system.SetContactListener(&physics->listener);

    /* SaveState leaves out a body's shape, mass and friction, so these follow from its kind and never change. */
    const JPH::Quat upright = JPH::Quat::sIdentity();
    physics->settings[BODY_CRATE] = {new JPH::BoxShape(JPH::Vec3::sReplicate(0.5F)), JPH::Vec3::sZero(), upright,
                                     JPH::EMotionType::Dynamic, MOVING};
    physics->settings[BODY_BALL] = {new JPH::SphereShape(0.6F), JPH::Vec3::sZero(), upright, JPH::EMotionType::Dynamic,
                                    MOVING};
    physics->settings[BODY_CRATE].mUserData = BODY_CRATE;
    physics->settings[BODY_BALL].mUserData = BODY_BALL;
    physics->settings[BODY_NONE] = {new JPH::BoxShape({floor_side / 2, 1, floor_side / 2}), JPH::Vec3::sZero(), upright,
                                    JPH::EMotionType::Static, FIXED};
    bodies_of(physics).AddBody(create_body(physics, {0}, {0, -1, 0}), JPH::EActivation::DontActivate);
    return physics;
}

void physics_destroy(void *physics) {
    delete static_cast<Physics *>(physics);
}

size_t physics_save(const void *physics, void *bytes, size_t capacity) {
    const auto *self = static_cast<const Physics *>(physics);
    Stream stream(nullptr, bytes, capacity);
    stream.WriteBytes(self->slots.data(), self->slots.size() * sizeof(Slot));
    self->system.SaveState(stream);
    return stream.position();
}

bool physics_load(void *physics, const void *bytes, size_t size) {
    auto *self = static_cast<Physics *>(physics);
    const auto *table = static_cast<const uint8_t *>(bytes);
    const size_t table_size = self->slots.size() * sizeof(Slot);
    if (size < table_size || !match_table(self, table)) {
        return false;
    }
    Stream stream(table + table_size, nullptr, size - table_size);
    return self->system.RestoreState(stream) && stream.position() == size - table_size;
}

Body physics_add(Physics *physics, BodyKind kind, Vector position, Vector velocity) {
    const auto slot = std::find_if(physics->slots.begin() + 1, physics->slots.end(),
                                   [](const Slot &s) { return s.kind == BODY_NONE; });
    if (slot == physics->slots.end()) {
        return {0};
    }
    *slot = {static_cast<uint8_t>(kind), static_cast<uint8_t>(slot->generation + 1)};
    const Body body = {static_cast<uint32_t>(slot - physics->slots.begin())};
    bodies_of(physics).AddBody(create_body(physics, body, position), JPH::EActivation::Activate);
    physics_kick(physics, body, velocity);
    return body;
}

void physics_remove(Physics *physics, Body body) {
    bodies_of(physics).RemoveBody(id_of(physics, body));
    bodies_of(physics).DestroyBody(id_of(physics, body));
    physics->slots[body.slot].kind = BODY_NONE;
}

void physics_kick(Physics *physics, Body body, Vector velocity) {
    bodies_of(physics).ActivateBody(id_of(physics, body));
    bodies_of(physics).SetLinearVelocity(id_of(physics, body), to_jolt(velocity));
}

bool physics_step(Physics *physics, StepEvents *events) {
    std::vector<Hit> &hits = physics->hits;
    std::vector<Body> &fallen = physics->fallen;
    hits.clear();
    fallen.clear();
    const JPH::EPhysicsUpdateError error = physics->system.Update(1.0F / 60, 1, &*physics->scratch, &physics->jobs);
    const JPH::BodyID *awake = physics->system.GetActiveBodiesUnsafe(JPH::EBodyType::RigidBody);
    for (uint32_t i = 0, count = physics_awake_count(physics); i < count; i++) {
        const Body body = {awake[i].GetIndex()};
        if (physics->slots[body.slot].kind == BODY_CRATE && physics_position(physics, body).y < FALLEN_BELOW) {
            fallen.push_back(body);
        }
    }
    /* The order of Jolt's callbacks, and of its awake bodies, is not restored by a load. */
    std::sort(hits.begin(), hits.end(), [](const Hit &a, const Hit &b) {
        return std::tie(a.ball.slot, a.crate.slot) < std::tie(b.ball.slot, b.crate.slot);
    });
    std::sort(fallen.begin(), fallen.end(), [](Body a, Body b) { return a.slot < b.slot; });
    *events = {hits.data(), hits.size(), fallen.data(), fallen.size()};
    return error == JPH::EPhysicsUpdateError::None;
}

Vector physics_position(const Physics *physics, Body body) {
    const JPH::Vec3 at = physics->system.GetBodyInterfaceNoLock().GetPosition(id_of(physics, body));
    return {at.GetX(), at.GetY(), at.GetZ()};
}

uint32_t physics_awake_count(const Physics *physics) {
    return physics->system.GetNumActiveBodies(JPH::EBodyType::RigidBody);
}
