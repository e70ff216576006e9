// usage: Frames NAME...
// Finds each of the named functions in TracyClient, and then emits 100 frames through P/Invoke.
using System;
using System.Runtime.InteropServices;

static class Frames {
    struct Zone {
        public uint Id;
        public int IsActive;
    }

    const string Library = "TracyClient";

    [DllImport(Library)]
    static extern ulong ___tracy_alloc_srcloc(uint line, string file, nuint fileSize, string function, nuint size, uint colour);
    [DllImport(Library)]
    static extern Zone ___tracy_emit_zone_begin_alloc(ulong source, int isActive);
    [DllImport(Library)]
    static extern void ___tracy_emit_zone_value(Zone zone, ulong value);
    [DllImport(Library)]
    static extern void ___tracy_emit_zone_end(Zone zone);
    [DllImport(Library)]
    static extern void ___tracy_emit_plot(string name, double value);
    [DllImport(Library)]
    static extern void ___tracy_emit_frame_mark(string name);

    static void Main(string[] names) {
        IntPtr library = NativeLibrary.Load(Library, typeof(Frames).Assembly, null);
        foreach (string name in names)
            NativeLibrary.GetExport(library, name);
        for (uint frame = 0; frame < 100; frame++) {
            Zone zone = ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(1, "Frames.cs", 9, "Update", 6, 0), 1);
            ___tracy_emit_zone_value(zone, frame);
            ___tracy_emit_plot("objects", new int[frame * 1000].Length);
            GC.Collect();
            ___tracy_emit_zone_end(zone);
            ___tracy_emit_frame_mark(null);
        }
        Console.WriteLine(names.Length);
    }
}
