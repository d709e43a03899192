#ifndef GANTRY_DETAIL_LINKAGE_H
#define GANTRY_DETAIL_LINKAGE_H

/* What the shared library exports. All else in it is hidden. */
#define GANTRY_API __attribute__((visibility("default")))

/* The static library cannot tell where it was installed, so its CMake package says. */
#ifdef GANTRY_INSTALLED_WORKER
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak, visibility("hidden"))) const char gantry_installed_worker[] =
        GANTRY_INSTALLED_WORKER;
#endif

#endif
