// Calls a function in SME's streaming mode, and exits with the mode that it then finds.
#include "assembly.h"

int call_streaming(const char *text);

FUNCTION(zone_kernel, "add x0, x0, 1; ret");
FUNCTION(call_streaming, "str x30, [sp, -16]!; .inst 0xd503477f; bl zone_kernel; mrs x0, s3_3_c4_c2_2\n" // smstart
                         ".inst 0xd503467f; ldr x30, [sp], 16; ret");                                    // smstop

int main(void) {
    return call_streaming("text");
}
