#include "cli/browser.h"

#include "base/windows/system.h"

#include <shellapi.h>

/* The class is named, or a file that -o has called x.bat would be run. */
const char *lp_open_in_browser(const char *path) {
    wchar_t *wide = lp_widen(path);
    SHELLEXECUTEINFOW request = {sizeof request, SEE_MASK_CLASSNAME | SEE_MASK_FLAG_NO_UI | SEE_MASK_NOASYNC,
                                 .lpFile = wide, .nShow = SW_SHOWNORMAL, .lpClass = L".html"};
    bool is_open = ShellExecuteExW(&request);
    free(wide);
    return is_open ? NULL : "no browser can be started";
}
