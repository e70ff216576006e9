// Times each of 30 frames by OpenGL's timestamp queries, without a display, and tells Tracy's C API.
// The linters may run where EGL is not installed.
#if __has_include(<EGL/egl.h>) && __has_include(<GL/glcorearb.h>)

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include "../testing.h"
#include "tracy_calls.h"

enum {
    FRAMES = 30,
    QUERIES = 6,
    SIDE = 1024
};

static void open_context(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    CHECK(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    GLuint framebuffer, colours;
    glGenRenderbuffers(1, &colours);
    glBindRenderbuffer(GL_RENDERBUFFER, colours);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colours);
}

static void collect(const GLuint *queries, int frame) {
    for (int id = 2 * frame % QUERIES, end = id + 2; id < end; id++) {
        GLint64 ticks;
        glGetQueryObjecti64v(queries[id], GL_QUERY_RESULT, &ticks);
        TRACY(emit_gpu_time)((struct gpu_time){ticks, (uint16_t)id, 0});
    }
}

int main(void) {
    static const struct source source = {"clear", __func__, __FILE__, __LINE__, 0};
    GLuint queries[QUERIES];
    GLint64 now;
    open_context();
    glGenQueries(QUERIES, queries);
    glGetInteger64v(GL_TIMESTAMP, &now);
    TRACY(emit_gpu_new_context)((struct gpu_context){now, 1, 0, 0, 1});
    for (int frame = 0; frame < FRAMES; frame++) {
        uint16_t id = (uint16_t)(2 * frame % QUERIES);
        glQueryCounter(queries[id], GL_TIMESTAMP);
        TRACY(emit_gpu_zone_begin)((struct gpu_begin){&source, id, 0});
        glClearColor((float)frame / FRAMES, 0, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        glFinish();
        glQueryCounter(queries[id + 1], GL_TIMESTAMP);
        TRACY(emit_gpu_zone_end)((struct gpu_end){id + 1, 0});
        TRACY(emit_frame_mark)(NULL);
        if (frame > 0)
            collect(queries, frame - 1);
    }
    collect(queries, FRAMES - 1);
    return 0;
}

#endif
