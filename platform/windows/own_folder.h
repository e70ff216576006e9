/* Finds the files that lie beside the calling DLL. Context: any thread; may take the loader's lock. */
#pragma once

#include <stdbool.h>
#include <wchar.h>
#include <windows.h>

extern const char __ImageBase[];

/* False if the path does not fit in `room` characters. */
static inline bool lp_path_in_own_folder(const wchar_t *name, wchar_t *ret, size_t room) {
    room -= wcslen(name) + 1;
    DWORD length = GetModuleFileNameW((HMODULE)__ImageBase, ret, (DWORD)room);
    wchar_t *last = length && length < room ? wcsrchr(ret, L'\\') : NULL;
    if (last)
        wcscpy(last + 1, name);
    return last;
}
