"""Prints C that compiles only if the structs and constants of examples/rewind.py are those of the headers."""
import ctypes

import rewind


def require(expression, value):
    print(f'_Static_assert({expression} == {value}, "rewind.py has {value} for {expression}");')


print("#include <treering/treering.h>")
structs = ctypes.Structure.__subclasses__()
assert rewind.tr_system_desc in structs
for struct in (each for each in structs if each.__module__ == "rewind"):
    name = struct.__name__
    require(f"sizeof({name})", ctypes.sizeof(struct))
    require(f"_Alignof({name})", ctypes.alignment(struct))
    # Later members take their room from `reserved`, and are zero by default.
    for member in (member for member, _ in struct._fields_ if member != "reserved"):
        require(f"offsetof({name}, {member})", getattr(struct, member).offset)
        require(f"sizeof((({name} *)0)->{member})", getattr(struct, member).size)
for name, value in vars(rewind).items():
    if name.startswith("TR_"):
        require(name, value)
