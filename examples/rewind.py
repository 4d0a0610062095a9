"""Drives the shared library from Python, with no macro and no compiler: python3 rewind.py [LIBRARY]"""
import sys
from ctypes import (CDLL, CFUNCTYPE, POINTER, Structure, alignment, byref, c_bool, c_char_p, c_int, c_int32, c_size_t,
                    c_uint16, c_uint32, c_uint64, c_void_p, sizeof)
from typing import TypeVar

TR_MAX_FIELDS, TR_MAX_TYPE_LIST, TR_KIND_I32 = 64, 128, 6
SystemFn = CFUNCTYPE(None, c_void_p, c_void_p)
Desc = TypeVar("Desc", bound=Structure)


# The structs of the headers. The test install/python compares every offset and size with the compiler's.
class tr_id(Structure):
    _fields_ = [("bits", c_uint64)]


class tr_type(Structure):
    _fields_ = [("number", c_uint16)]


class tr_system(Structure):
    _fields_ = [("number", c_uint16)]


class tr_field(Structure):
    _fields_ = [("name", c_char_p), ("kind", c_int), ("offset", c_uint32), ("size", c_uint32), ("count", c_uint32),
                ("fields", c_void_p), ("field_count", c_uint32), ("reserved", c_uint32 * 5)]


Types = tr_type * TR_MAX_TYPE_LIST
Fields = tr_field * TR_MAX_FIELDS


class tr_input_desc(Structure):
    _fields_ = [("name", c_char_p), ("size", c_uint32), ("align", c_uint32), ("fields", Fields)]


class tr_world_desc(Structure):
    _fields_ = [("history", c_uint32), ("location", c_uint32), ("first_tick", c_uint64), ("seats", c_uint32),
                ("input", tr_input_desc), ("allocator", c_void_p * 3), ("reserved", c_uint64 * 8)]


class tr_type_desc(Structure):
    _fields_ = [("name", c_char_p), ("size", c_uint32), ("align", c_uint32), ("fields", Fields), ("handle", tr_type),
                ("unpooled", c_bool), ("capacity", c_uint32), ("awake", c_void_p), ("destroy", c_void_p),
                ("user", c_void_p), ("category", c_int), ("reserved", c_uint64 * 8)]


class tr_system_desc(Structure):
    _fields_ = [("name", c_char_p), ("run", SystemFn), ("user", c_void_p), ("phase", c_int), ("reads_input", c_bool),
                ("server_only", c_bool), ("reads", Types), ("writes", Types), ("type", tr_type), ("update", c_void_p),
                ("start", c_void_p), ("watch", c_void_p), ("field", c_char_p), ("on_timer", c_void_p),
                ("on_message", c_void_p), ("on_command", c_void_p), ("on_join", c_void_p), ("on_leave", c_void_p),
                ("reserved", c_uint64 * 8)]


class tr_rollback_desc(Structure):
    _fields_ = [("tick", c_uint64), ("inputs", POINTER(c_int32)), ("full", c_bool), ("corrected", Types),
                ("correct", c_void_p), ("user", c_void_p), ("commands", c_void_p), ("command_count", c_size_t),
                ("reserved", c_uint64 * 8)]


def load(path: str) -> CDLL:
    """Opens the library, and declares the functions that are used here."""
    tr = CDLL(path)

    def declare(name: str, result: type | None, *arguments: type) -> None:
        function = getattr(tr, name)
        function.restype, function.argtypes = result, arguments

    declare("tr_world_create", c_void_p, POINTER(tr_world_desc), c_void_p)
    declare("tr_world_destroy", None, c_void_p)
    declare("tr_register", tr_type, c_void_p, POINTER(tr_type_desc))
    declare("tr_add_system", tr_system, c_void_p, POINTER(tr_system_desc))
    declare("tr_scene", tr_id, c_void_p)
    declare("tr_add_child", tr_id, c_void_p, tr_id, tr_type, c_void_p)
    declare("tr_input", POINTER(c_int32), c_void_p, c_uint16)
    declare("tr_read", POINTER(c_int32), c_void_p, tr_id, tr_type)
    declare("tr_write", POINTER(c_int32), c_void_p, tr_id, tr_type)
    declare("tr_step", c_int, c_void_p, POINTER(c_int32))
    declare("tr_roll_back", c_int, c_void_p, POINTER(tr_rollback_desc))
    return tr


def require(ok: bool, what: str) -> None:
    if not ok:
        sys.exit(f"cannot {what}")


def one_integer(desc: type[Desc], name: bytes, field: bytes) -> Desc:
    """Describes a struct whose only member is an int32_t."""
    return desc(name, sizeof(c_int32), alignment(c_int32), Fields(tr_field(field, TR_KIND_I32, 0, sizeof(c_int32))))


def play(tr: CDLL) -> None:
    thrust = one_integer(tr_input_desc, b"Input", b"thrust")
    world: int | None = tr.tr_world_create(tr_world_desc(history=8, seats=1, input=thrust), None)
    require(world is not None, "create a world")
    ship_type: tr_type = tr.tr_register(world, one_integer(tr_type_desc, b"Ship", b"x"))
    ship: tr_id = tr.tr_add_child(world, tr.tr_scene(world), ship_type, None)

    def fly(world: int, _user: int | None) -> None:
        tr.tr_write(world, ship, ship_type)[0] += tr.tr_input(world, 1)[0]

    # The library keeps the callback's address, so this object must live as long as the world.
    callback = SystemFn(fly)
    system = tr.tr_add_system(world, tr_system_desc(b"fly", callback, reads_input=True, writes=Types(ship_type)))
    require(system.number != 0 and ship.bits != 0, "define the game")

    for _ in range(4):
        require(tr.tr_step(world, byref(c_int32(1))) == 0, "step")
    print("predicted: x =", tr.tr_read(world, ship, ship_type)[0])

    # Tick 2 was the last right one.
    require(tr.tr_roll_back(world, tr_rollback_desc(tick=2, inputs=(c_int32 * 2)(-5, -5))) == 0, "roll back")
    print("corrected: x =", tr.tr_read(world, ship, ship_type)[0])
    tr.tr_world_destroy(world)


if __name__ == "__main__":
    play(load(sys.argv[1] if len(sys.argv) > 1 else "libtreering.so.0"))
