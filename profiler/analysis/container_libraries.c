#include "profiler/analysis/container_libraries.h"

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

#define GLOBS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each list is of globs. */
struct library {
    const char *const *modules, *const *files, *const *names; /* of the whole library */
    const char *const *container_files, *const *container_names;
    bool has_common_names; /* a program may well have a function that fits `container_names` */
};

// clang-format off
#define GLIB_CONTAINER_FILES GLOBS( \
    "*glib/garray.c", "*glib/gbytes.c", "*glib/ghash.c", "*glib/glist.c", "*glib/gslist.c", "*glib/gqueue.c", \
    "*glib/gasyncqueue.c", "*glib/gsequence.c", "*glib/gtree.c", "*glib/gnode.c", \
    "*glib/gstring.c", "*glib/gstring.h", "*glib/gstringchunk.c", "*glib/gstrfuncs.c", "*glib/gstrfuncs.h", \
    "*glib/gstrvbuilder.c", "*glib/gprintf.c", "*glib/gutf8.c", "*glib/gslice.c", "*glib/gmem.c")

static const struct library LIBRARIES[] = {
    {
        .modules = GLOBS("libQt?Core.so*", "qt?core.dll", "qt?cored.dll"),
        .files = GLOBS("*/include/*QtCore/q*.h", "*/src/corelib/*/q*"),
        .names = GLOBS("Q*"),
        .container_files = GLOBS(
            "*/qarraydata*", "*/qlist.*", "*/qvector.*", "*/qvarlengtharray.*", "*/qqueue.*", "*/qstack.*",
            "*/qlinkedlist.*", "*/qhash.*", "*/qset.*", "*/qmap.*", "*/qcache.*", "*/qcontiguouscache.*",
            "*/qbitarray.*", "*/qcontainertools_impl.*", "*/qshareddata_impl.*", "*/qsharedpointer*", "*/qstring*",
            "*/qlatin1string*", "*/qanystringview.*", "*/qbytearray*"),
        .container_names = GLOBS(
            "QArrayData::*", "QArrayDataPointer<*", "QTypedArrayData<*", "QtPrivate::Q*ArrayOps<*", "QList<*",
            "QListData::*", "QListSpecialMethods*", "QVector<*", "QVarLengthArray<*", "QVLABase<*", "QQueue<*",
            "QStack<*", "QLinkedList<*", "QHash<*", "QMultiHash<*", "QHashData::*", "QHashPrivate::*", "QSet<*",
            "QMap<*", "QMultiMap<*", "QMapData<*", "QMapDataBase::*", "QMapNode<*",
            "QtPrivate::QExplicitlySharedDataPointerV2<*", "QCache<*", "QContiguousCache<*",
            "QContiguousCacheData::*", "QBitArray::*", "QSharedPointer<*", "QtSharedPointer::*", "QString::*",
            "QStringList::*", "QStringView::*", "QStringRef::*", "QLatin1String::*", "QStringBuilder<*",
            "QtPrivate::QStringList_*", "QtPrivate::argToQString", "QtPrivate::convertTo*", "QUtf8::*",
            "QLocaleData::*ToString", "QByteArray::*", "QtPrivate::QByteArrayList_*"),
    },
    {
        .modules = GLOBS("libglib-2.0.so*", "*glib-2.0-0.dll"),
        .files = GLIB_CONTAINER_FILES,
        .names = GLOBS("*"),
        .container_files = GLIB_CONTAINER_FILES,
        .container_names = GLOBS(
            "g_array_*", "g_byte_array_*", "g_ptr_array_*", "g_bytes_*", "g_hash_table_*", "g_list_*", "g_slist_*",
            "g_queue_*", "g_async_queue_*", "g_sequence_*", "g_tree_*", "g_node_*", "g_datalist_*", "g_str*",
            "g_ascii_str*", "g_ref_string_*", "g_utf8_*", "g_utf16_*", "g_ucs4_*", "g_vasprintf", "g_build_filename*",
            "g_build_path*", "g_path_get_*", "g_memdup*", "g_slice_*", "g_rc_box_*", "g_atomic_rc_box_*"),
        .has_common_names = true,
    },
    {
        .modules = GLOBS("libboost_*", "boost_*.dll"),
        .files = GLOBS("*/boost/*.hpp", "*/boost/*.ipp"),
        .names = GLOBS("boost::*"),
        .container_files = GLOBS(
            "*/boost/container/*", "*/boost/unordered/*", "*/boost/multi_index*", "*/boost/bimap/*",
            "*/boost/circular_buffer/*", "*/boost/dynamic_bitset/*", "*/boost/ptr_container/*", "*/boost/heap/*",
            "*/boost/icl/*", "*/boost/multi_array*", "*/boost/poly_collection/*", "*/boost/lockfree/*",
            "*/boost/smart_ptr/*", "*/boost/algorithm/string/*", "*/boost/format/*", "*/boost/lexical_cast*"),
        .container_names = GLOBS(
            "boost::container::*", "boost::unordered::*", "boost::multi_index::*", "boost::bimaps::*",
            "boost::circular_buffer<*", "boost::circular_buffer_space_optimized<*", "boost::dynamic_bitset<*",
            "boost::ptr_*", "boost::heap::*", "boost::icl::*", "boost::multi_array<*", "boost::poly_collection::*",
            "boost::lockfree::*", "boost::make_shared<*", "boost::allocate_shared<*", "boost::shared_ptr<*",
            "boost::detail::shared_count::*", "boost::algorithm::*", "boost::basic_format<*", "boost::io::*",
            "boost::lexical_cast<*", "boost::detail::lexical_*"),
    },
    {
        /* Its names have an inline namespace that differs between releases, as in absl::lts_20240116::StrCat. */
        .modules = GLOBS("libabsl_*", "abseil_dll.dll"),
        .files = GLOBS("*absl/*.h", "*absl/*.cc"),
        .names = GLOBS("absl::*"),
        .container_files = GLOBS("*absl/container/*", "*absl/strings/*"),
        .container_names = GLOBS(
            "absl*::container_internal::*", "absl*::inlined_vector_internal::*", "absl*::InlinedVector<*",
            "absl*::FixedArray<*", "absl*::flat_hash_*", "absl*::node_hash_*", "absl*::btree_*",
            "absl*::strings_internal::*", "absl*::str_format_internal::*", "absl*::substitute_internal::*",
            "absl*::cord_internal::*", "absl*::Cord::*", "absl*::Str*", "absl*::Substitute*", "absl*::*Escape",
            "absl*::AsciiStrTo*", "absl*::string_view::*", "_ZNK4absl*11string_viewcv*" /* which does not demangle */),
    },
    {
        .modules = GLOBS("libtbb.so*", "libtbb_debug.so*", "tbb12.dll"),
        .files = GLOBS("*/tbb/*.h"),
        .names = GLOBS("tbb::*"),
        .container_files = GLOBS(
            "*/tbb/concurrent_*.h", "*/tbb/detail/_concurrent_*.h", "*/tbb/detail/_segment_table.h",
            "*/tbb/*_allocator.h", "*/tbb/memory_pool.h", "*/tbb/enumerable_thread_specific.h"),
        .container_names = GLOBS(
            "tbb::detail::r1::allocate_memory", "tbb::detail::r1::cache_aligned_allocate", "tbb::detail::d?::concurrent_*",
            "tbb::detail::d?::segment_table<*", "tbb::detail::d?::hash_map_base<*", "tbb::detail::d?::micro_queue<*",
            "tbb::detail::d?::pool_base::*", "tbb::detail::d?::enumerable_thread_specific<*"),
    },
};
// clang-format on

/* A program's own code may share a folder's name or a namespace with a library, so one of those is not enough. With -g1
 * an inlined function has no namespace, and then the header must be an installed one. */
static bool belongs_to(const struct library *library, const char *function, const char *file, const char *module) {
    if (lp_module_matches_any(library->modules, module))
        return true;
    if (!*file)
        return !library->has_common_names && lp_glob_matches_any(library->container_names, function);
    return lp_glob_matches_any(library->files, file) &&
           (lp_glob_matches_any(library->names, function) || (!strstr(function, "::") && strstr(file, "/include/")));
}

enum lp_role lp_role_in_container_library(const char *function, const char *file, const char *module) {
    for (const struct library *library = LIBRARIES; library < LIBRARIES + LP_COUNT(LIBRARIES); library++) {
        if (!belongs_to(library, function, file, module))
            continue;
        bool is_container = lp_glob_matches_any(library->container_names, function) ||
                            lp_glob_matches_any(library->container_files, file);
        return is_container ? LP_ROLE_CONTAINER : LP_ROLE_LIBRARY;
    }
    return LP_ROLE_PROGRAM;
}
