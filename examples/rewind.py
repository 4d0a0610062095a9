"""Drives the shared library from Python, with no macro and no compiler: python3 rewind.py [LIBRARY]"""
import sys
from ctypes import (CDLL, CFUNCTYPE, POINTER, Structure, alignment, byref, c_bool, c_char_p, c_int, c_int32, c_size_t,
                    c_uint16, c_uint32, c_uint64, c_void_p, sizeof)

TR_MAX_FIELDS, TR_MAX_TYPE_LIST, TR_KIND_I32 = 64, 128, 6
SystemFn = CFUNCTYPE(None, c_void_p, c_void_p)


def struct(**members):
    return type("struct", (Structure,), {"_fields_": list(members.items())})


# The structs of the headers, member for member.
Id = struct(bits=c_uint64)
Type = struct(number=c_uint16)
System = struct(number=c_uint16)
Types = Type * TR_MAX_TYPE_LIST
Field = struct(name=c_char_p, kind=c_int, offset=c_uint32, size=c_uint32, count=c_uint32, fields=c_void_p,
               field_count=c_uint32, reserved=c_uint32 * 5)
Fields = Field * TR_MAX_FIELDS
InputDesc = struct(name=c_char_p, size=c_uint32, align=c_uint32, fields=Fields)
WorldDesc = struct(history=c_uint32, location=c_uint32, first_tick=c_uint64, seats=c_uint32, input=InputDesc,
                   allocator=c_void_p * 3, reserved=c_uint64 * 8)
TypeDesc = struct(name=c_char_p, size=c_uint32, align=c_uint32, fields=Fields, handle=Type, unpooled=c_bool,
                  capacity=c_uint32, awake=c_void_p, destroy=c_void_p, user=c_void_p, category=c_int,
                  reserved=c_uint64 * 8)
SystemDesc = struct(name=c_char_p, run=SystemFn, user=c_void_p, phase=c_int, reads_input=c_bool, reads=Types,
                    writes=Types, type=Type, update=c_void_p, start=c_void_p, watch=c_void_p, field=c_char_p,
                    on_timer=c_void_p, on_message=c_void_p, on_command=c_void_p, on_join=c_void_p, on_leave=c_void_p,
                    server_only=c_bool, reserved=c_uint64 * 8)
RollbackDesc = struct(tick=c_uint64, inputs=POINTER(c_int32), full=c_bool, corrected=Types, correct=c_void_p,
                      user=c_void_p, commands=c_void_p, command_count=c_size_t, reserved=c_uint64 * 8)

tr = CDLL(sys.argv[1] if len(sys.argv) > 1 else "libtreering.so.0")
for function, result, *arguments in [
    (tr.tr_world_create, c_void_p, POINTER(WorldDesc), c_void_p),
    (tr.tr_world_destroy, None, c_void_p),
    (tr.tr_register, Type, c_void_p, POINTER(TypeDesc)),
    (tr.tr_add_system, System, c_void_p, POINTER(SystemDesc)),
    (tr.tr_scene, Id, c_void_p),
    (tr.tr_add_child, Id, c_void_p, Id, Type, c_void_p),
    (tr.tr_input, POINTER(c_int32), c_void_p, c_uint16),
    (tr.tr_read, POINTER(c_int32), c_void_p, Id, Type),
    (tr.tr_write, POINTER(c_int32), c_void_p, Id, Type),
    (tr.tr_step, c_int, c_void_p, POINTER(c_int32)),
    (tr.tr_roll_back, c_int, c_void_p, POINTER(RollbackDesc)),
]:
    function.restype, function.argtypes = result, arguments


def require(ok, what):
    if not ok:
        sys.exit(f"cannot {what}")


def one_integer(name, field):
    """Describes a struct whose only member is an int32_t."""
    return name, sizeof(c_int32), alignment(c_int32), Fields(Field(field, TR_KIND_I32, 0, sizeof(c_int32)))


@SystemFn
def fly(world, _user):
    tr.tr_write(world, ship, SHIP)[0] += tr.tr_input(world, 1)[0]


world = tr.tr_world_create(WorldDesc(history=8, seats=1, input=InputDesc(*one_integer(b"Input", b"thrust"))), None)
require(world, "create a world")
SHIP = tr.tr_register(world, TypeDesc(*one_integer(b"Ship", b"x")))
system = tr.tr_add_system(world, SystemDesc(b"fly", fly, reads_input=True, writes=Types(SHIP)))
ship = tr.tr_add_child(world, tr.tr_scene(world), SHIP, None)
require(system.number and ship.bits, "define the game")

for _ in range(4):
    require(tr.tr_step(world, byref(c_int32(1))) == 0, "step")
print("predicted: x =", tr.tr_read(world, ship, SHIP)[0])

# Tick 2 was the last right one.
require(tr.tr_roll_back(world, RollbackDesc(tick=2, inputs=(c_int32 * 2)(-5, -5))) == 0, "roll back")
print("corrected: x =", tr.tr_read(world, ship, SHIP)[0])
tr.tr_world_destroy(world)
