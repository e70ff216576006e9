// GLib's lists and arrays, whose parts are slices up to version 2.74.
#include <glib.h>

#include "frames.h"

FRAME static void churn_lists(void) {
    for (int round = 0; round < 100; round++) {
        GList *list = NULL;
        for (int i = 0; i < 1000; i++)
            list = g_list_prepend(list, NULL);
        g_list_free(list);
    }
}

FRAME static void lose_arrays(void) {
    for (int i = 0; i < 10; i++)
        g_ptr_array_add(g_ptr_array_new(), g_strdup("entry"));
}

// Slices that are too large for a slab come from malloc.
FRAME static void take_large(void) {
    g_slice_free1(5000, g_slice_alloc(5000));
}

int main(void) {
    churn_lists();
    take_large();
    lose_arrays();
}
