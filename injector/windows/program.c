#include "injector/program.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/windows/system.h"
#include "pe_frames.h"
#include "symbolizer/windows/pe_file.h"

/* `folders` is NULL for the places in which CreateProcess looks first. */
static char *search(const wchar_t *folders, const char *name, const char *extension) {
    char *file = lp_format("%s%s", name, extension);
    wchar_t *wide = lp_widen(file), *found = lp_allocate(32768, sizeof *found);
    bool is_file =
        SearchPathW(folders, wide, NULL, 32768, found, NULL) && !(GetFileAttributesW(found) & FILE_ATTRIBUTE_DIRECTORY);
    char *path = is_file ? lp_tidy_path(lp_narrow(found)) : NULL;
    free(found);
    free(wide);
    free(file);
    return path;
}

/* As a command prompt does: here, and then along the PATH. */
char *lp_program_find(const char *name) {
    static const char *const extensions[] = {"", ".com", ".exe", ".bat", ".cmd"};
    const wchar_t *variable = _wgetenv(L"PATH");
    wchar_t *folders = lp_allocate((variable ? wcslen(variable) : 0) + 3, sizeof *folders), *rest = NULL;
    wcscat(wcscpy(folders, L".;"), variable && !strpbrk(name, "/\\:") ? variable : L"");
    char *path = NULL;
    for (const wchar_t *folder = wcstok_s(folders, L";", &rest); folder && !path; folder = wcstok_s(NULL, L";", &rest))
        for (size_t i = !strchr(lp_path_name(name), '.'); i < LP_COUNT(extensions) && !path; i++)
            path = search(folder, name, extensions[i]);
    free(folders);
    return path;
}

char *lp_program_binary(const char *name) {
    char *path = lp_program_find(name);
    const char *extension = path ? strrchr(path, '.') : NULL;
    if (!extension || (_stricmp(extension, ".bat") != 0 && _stricmp(extension, ".cmd") != 0))
        return path;
    free(path);
    return search(NULL, "cmd", ".exe");
}

bool lp_program_is_executable(const char *path) {
    int fd = lp_open_file(path, GENERIC_EXECUTE, OPEN_EXISTING, 0, false);
    return fd >= 0 && close(fd) == 0;
}

struct lp_error *lp_program_failure(const char *name, int exec_error, int *exit_status) {
    *exit_status = exec_error == ENOENT ? LP_EXIT_NOT_FOUND : LP_EXIT_CANNOT_RUN;
    if (exec_error == ENOENT)
        return lp_errorf("cannot find %s, here or on the PATH; check its name, or give its path", name);
    struct lp_program_obstacle obstacle = lp_program_obstacle(name);
    if (exec_error == ENOEXEC && obstacle.code)
        return lp_errorf("cannot run %s: it %s, which this system cannot start; %s", name, obstacle.reason,
                         obstacle.cure);
    return lp_errorf("cannot run %s: %s", name,
                     exec_error == ENOEXEC ? "it is not a Windows program" : strerror(exec_error));
}

struct lp_program_obstacle lp_program_obstacle(const char *name) {
    char *path = lp_program_binary(name);
    int fd = path ? lp_open_file(path, GENERIC_READ, OPEN_EXISTING, 0, false) : -1;
    IMAGE_NT_HEADERS64 headers;
    WORD machine = fd >= 0 && lp_pe_read_headers(fd, &headers) ? headers.FileHeader.Machine : LP_PE_MACHINE;
    if (fd >= 0)
        close(fd);
    free(path);
    if (machine == LP_PE_MACHINE)
        return (struct lp_program_obstacle){0};
    return (struct lp_program_obstacle){
        "foreign-program", machine == IMAGE_FILE_MACHINE_I386 ? "is a 32-bit program" : "is for another processor",
        "use a build for x64", true};
}
