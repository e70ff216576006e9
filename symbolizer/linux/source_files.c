#include "symbolizer/linux/source_files.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "symbolizer/linux/dwarf_encoding.h"

struct field {
    const char *text;
    uint64_t number;
};

static struct field take_string_offset(struct lp_cursor *in, const struct lp_line_format *format,
                                       enum lp_dwarf_part part) {
    const struct lp_section *strings = &format->sections->parts[part];
    uint64_t offset = lp_take_fixed(in, format->offset_size);
    return (struct field){.text = offset < strings->size ? (const char *)strings->bytes + offset : NULL};
}

static struct field take_field(struct lp_cursor *in, uint64_t form, const struct lp_line_format *format) {
    /* clang-format off */
    switch (form) {
    case DW_FORM_string:    return (struct field){.text = lp_take_string(in)};
    case DW_FORM_line_strp: return take_string_offset(in, format, LP_DEBUG_LINE_STR);
    case DW_FORM_strp:      return take_string_offset(in, format, LP_DEBUG_STR);
    case DW_FORM_udata:     return (struct field){.number = lp_take_varint(in)};
    case DW_FORM_data1:     return (struct field){.number = lp_take_fixed(in, 1)};
    case DW_FORM_data2:     return (struct field){.number = lp_take_fixed(in, 2)};
    case DW_FORM_data4:     return (struct field){.number = lp_take_fixed(in, 4)};
    case DW_FORM_data8:     return (struct field){.number = lp_take_fixed(in, 8)};
    case DW_FORM_data16:    lp_take_bytes(in, 16); break;
    case DW_FORM_block:     lp_take_sized(in); break;
    default:                lp_cursor_fail(in);
    }
    /* clang-format on */
    return (struct field){0};
}

/* DWARF 5 describes a list's entries by pairs of a meaning and a form. */
static struct lp_cursor take_layout(struct lp_cursor *in) {
    uint64_t pairs = lp_take_fixed(in, 1);
    const uint8_t *start = in->at;
    for (uint64_t i = 0; i < 2 * pairs; i++)
        lp_take_varint(in);
    return lp_cursor_over(start, (size_t)(in->at - start));
}

static struct lp_source_file take_entry(struct lp_cursor *in, struct lp_cursor layout,
                                        const struct lp_line_format *format) {
    struct lp_source_file entry = {0};
    while (lp_cursor_left(&layout) > 0) {
        uint64_t meaning = lp_take_varint(&layout);
        struct field field = take_field(in, lp_take_varint(&layout), format);
        if (meaning == DW_LNCT_path)
            entry.name = field.text;
        else if (meaning == DW_LNCT_directory_index)
            entry.folder = field.number;
    }
    if (!entry.name)
        lp_cursor_fail(in);
    return entry;
}

static void read_described_lists(struct lp_source_files *files, struct lp_cursor *in,
                                 const struct lp_line_format *format) {
    struct lp_cursor layout = take_layout(in);
    for (uint64_t left = lp_take_varint(in); left > 0 && !in->failed; left--)
        LP_VECTOR_PUSH(&files->folders, take_entry(in, layout, format).name);
    layout = take_layout(in);
    for (uint64_t left = lp_take_varint(in); left > 0 && !in->failed; left--)
        LP_VECTOR_PUSH(&files->files, take_entry(in, layout, format));
}

/* Before DWARF 5, both lists count from one. */
static void read_plain_lists(struct lp_source_files *files, struct lp_cursor *in, const char *compile_folder) {
    LP_VECTOR_PUSH(&files->folders, compile_folder ? compile_folder : "");
    for (const char *name; *(name = lp_take_string(in));)
        LP_VECTOR_PUSH(&files->folders, name);
    LP_VECTOR_PUSH(&files->files, {0});
    for (const char *name; *(name = lp_take_string(in));) {
        LP_VECTOR_PUSH(&files->files, {.name = name, .folder = lp_take_varint(in)});
        lp_take_varint(in); /* its time */
        lp_take_varint(in); /* its size */
    }
}

void lp_source_files_init(struct lp_source_files *files, struct lp_cursor *in, const struct lp_line_format *format) {
    *files = (struct lp_source_files){0};
    if (format->version >= 5)
        read_described_lists(files, in, format);
    else
        read_plain_lists(files, in, format->compile_folder);
}

void lp_source_files_deinit(struct lp_source_files *files) {
    LP_VECTOR_EACH (file, &files->files)
        free(file->path);
    LP_VECTOR_DEINIT(&files->files);
    LP_VECTOR_DEINIT(&files->folders);
}

/* In an absolute path, `..` stays: the folder before it may be a symbolic link, and the path should still open. */
static bool leave_folder(struct lp_buffer *path) {
    if (path->size == 0 || path->bytes[0] == '/')
        return false;
    size_t start = path->size;
    while (start > 0 && path->bytes[start - 1] != '/')
        start--;
    if (path->size - start == 2 && memcmp(path->bytes + start, "..", 2) == 0)
        return false;
    path->size = start > 0 ? start - 1 : 0;
    return true;
}

/* Follows `step` from `path`, as a change of folder would. */
static void follow(struct lp_buffer *path, const char *step) {
    if (*step == '/') {
        path->size = 0;
        lp_buffer_put(path, "/", 1);
    }
    for (size_t length; *step; step += length + (step[length] == '/')) {
        length = strcspn(step, "/");
        bool is_dots = length <= 2 && strspn(step, ".") == length;
        if (is_dots && (length < 2 || leave_folder(path)))
            continue;
        if (path->size > 0 && path->bytes[path->size - 1] != '/')
            lp_buffer_put(path, "/", 1);
        lp_buffer_put(path, step, length);
    }
}

const char *lp_source_files_path(struct lp_source_files *files, uint64_t index) {
    struct lp_source_file *file = index < files->files.count ? &files->files.items[index] : NULL;
    if (!file || !file->name || file->folder >= files->folders.count)
        return NULL;
    if (!file->path) {
        struct lp_buffer path = {0};
        follow(&path, files->folders.items[0]);
        if (file->folder > 0)
            follow(&path, files->folders.items[file->folder]);
        follow(&path, file->name);
        lp_buffer_put_text(&path, "");
        file->path = lp_buffer_take_text(&path);
    }
    return file->path;
}
