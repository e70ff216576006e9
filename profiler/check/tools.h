/* Tells, by its path alone, a program that runs or builds tests from one that is tested. Context: any thread. */
#pragma once

enum lp_tool {
    LP_TOOL_NONE,
    LP_TOOL_OTHER, /* a compiler, an interpreter, or any program of the system's */
    LP_TOOL_SHELL,
    LP_TOOL_HARNESS,
};

enum lp_tool lp_tool_at(const char *path);
