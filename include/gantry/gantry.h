#ifndef GANTRY_GANTRY_H
#define GANTRY_GANTRY_H

/* Gantry for C99, and for any language that can call C. docs/c-api.md is its guide.
 *
 * A function that can fail returns a status, and gives its results through its last parameters.
 * A handle that it was to make is then null. Handles are freed in any order, and any thread may use
 * them. A null handle or pointer is an error unless its comment allows it, and so is a handle of
 * another kind. Text that a handle gives is valid until that handle is freed. */

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,*-macro-*): it is C */

#include <gantry/detail/linkage.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
/* C may pass any int for an enum. */
#define GANTRY_ENUM(name) enum name : int
extern "C" {
#else
#define GANTRY_ENUM(name) enum name
#endif

/* Errors */

/* From 1 to 99 these are gantry::ErrorCode's. Later releases add more. */
typedef GANTRY_ENUM(gantry_status){
    GANTRY_OK = 0,
    GANTRY_BAD_INPUT = 1,
    GANTRY_BAD_REQUEST = 2,
    GANTRY_COMPILE_FAILED = 3,
    GANTRY_NOT_FOUND = 4,
    GANTRY_ARGUMENTS_REFUSED = 5,
    GANTRY_BAD_LAUNCH = 6,
    GANTRY_OUT_OF_MEMORY = 7,
    GANTRY_LIBRARY_MISSING = 8,
    GANTRY_NO_DEVICE = 9,
    GANTRY_DRIVER_FAILED = 10,
    GANTRY_TIMED_OUT = 11,
    GANTRY_CONTEXT_LOST = 100, /* what was made on the device can no longer be used */
    GANTRY_SYSTEM_FAILED = 101 /* anything else, such as a thread that cannot be started */
} gantry_status;

/* The message of this thread's last failure, until its next. Never null. */
GANTRY_API const char* gantry_last_error(void);

GANTRY_API const char* gantry_version(void);

/* Handles */

typedef struct gantry_options gantry_options;
typedef struct gantry_source gantry_source;
typedef struct gantry_image gantry_image;
typedef struct gantry_signature gantry_signature;
typedef struct gantry_device gantry_device;
typedef struct gantry_stream gantry_stream;
typedef struct gantry_buffer gantry_buffer;
typedef struct gantry_module gantry_module;
typedef struct gantry_kernel gantry_kernel;

/* As with free(), null does nothing. */
GANTRY_API void gantry_options_free(gantry_options* options);
GANTRY_API void gantry_source_free(gantry_source* source);
GANTRY_API void gantry_image_free(gantry_image* image);
GANTRY_API void gantry_signature_free(gantry_signature* signature);
GANTRY_API void gantry_device_free(gantry_device* device);
GANTRY_API void gantry_stream_free(gantry_stream* stream);
GANTRY_API void gantry_buffer_free(gantry_buffer* buffer);
GANTRY_API void gantry_module_free(gantry_module* module);
GANTRY_API void gantry_kernel_free(gantry_kernel* kernel);

/* Arguments */

typedef GANTRY_ENUM(gantry_type){
    GANTRY_BYTES = 0, /* elements of any type, counted in bytes */
    GANTRY_BOOL = 1,  GANTRY_I8 = 2,   GANTRY_I16 = 3, GANTRY_I32 = 4, GANTRY_I64 = 5,
    GANTRY_U8 = 6,    GANTRY_U16 = 7,  GANTRY_U32 = 8, GANTRY_U64 = 9, GANTRY_F16 = 10,
    GANTRY_BF16 = 11, GANTRY_F32 = 12, GANTRY_F64 = 13} gantry_type;

/* Made by the functions below, and freely copied. Its words are private. */
typedef struct gantry_arg {
    uint64_t words[3];
} gantry_arg;

/* A number, which is converted to its parameter's type if it fits. */
GANTRY_API gantry_arg gantry_arg_i32(int32_t value);
GANTRY_API gantry_arg gantry_arg_i64(int64_t value);
GANTRY_API gantry_arg gantry_arg_u32(uint32_t value);
GANTRY_API gantry_arg gantry_arg_u64(uint64_t value);
GANTRY_API gantry_arg gantry_arg_f32(float value);
GANTRY_API gantry_arg gantry_arg_f64(double value);

/* A device address from any allocator. */
GANTRY_API gantry_arg gantry_arg_pointer(const void* address, gantry_type element);

/* These four refer to what they are given, which must last until the argument has been used. */
GANTRY_API gantry_arg gantry_arg_buffer(const gantry_buffer* buffer);
GANTRY_API gantry_arg gantry_arg_number(const void* value, gantry_type type);
GANTRY_API gantry_arg gantry_arg_struct(const void* bytes, size_t size);
GANTRY_API gantry_arg gantry_arg_unchecked(const void* bytes, size_t size);

/* Compiling, with no GPU */

GANTRY_API gantry_status gantry_source_file(const char* path, gantry_source** source);

/* The name, for the compiler's messages, may be null. */
GANTRY_API gantry_status gantry_source_text(const char* code, const char* name,
                                            gantry_source** source);
GANTRY_API gantry_status gantry_source_from_bundle(const void* bytes, size_t size,
                                                   gantry_source** source);

/* Those of gantry::CompileOptions. No thread may use options while another changes them. */
GANTRY_API gantry_status gantry_options_create(gantry_options** options);
GANTRY_API gantry_status gantry_options_set_arch(gantry_options* options, const char* arch);
GANTRY_API gantry_status gantry_options_add_define(gantry_options* options, const char* name,
                                                   const char* value);
GANTRY_API gantry_status gantry_options_add_include_dir(gantry_options* options, const char* path);
GANTRY_API gantry_status gantry_options_add_header(gantry_options* options, const char* name,
                                                   const char* code);
GANTRY_API gantry_status gantry_options_add_instance(gantry_options* options, const char* name);
GANTRY_API gantry_status gantry_options_add_nvrtc_option(gantry_options* options,
                                                         const char* option);

/* The options may be null. */
GANTRY_API gantry_status gantry_compile(const gantry_source* source, const gantry_options* options,
                                        gantry_image** image);

/* Reading, inspecting and packing, with no GPU */

GANTRY_API gantry_status gantry_image_read(const char* path, gantry_image** image);
GANTRY_API gantry_status gantry_image_from_bytes(const void* bytes, size_t size,
                                                 gantry_image** image);
GANTRY_API gantry_status gantry_image_for_arch(const gantry_image* image, const char* arch,
                                               gantry_image** narrowed);

/* Each is empty if the image has none, or several. */
GANTRY_API gantry_status gantry_image_cubin(const gantry_image* image, const void** bytes,
                                            size_t* size);
GANTRY_API gantry_status gantry_image_ptx(const gantry_image* image, const char** text);

/* The compiler's warnings. */
GANTRY_API gantry_status gantry_image_log(const gantry_image* image, const char** text);

GANTRY_API gantry_status gantry_image_kernel(const gantry_image* image, const char* name,
                                             gantry_signature** signature);
GANTRY_API gantry_status gantry_image_kernel_count(const gantry_image* image, size_t* count);
GANTRY_API gantry_status gantry_image_kernel_at(const gantry_image* image, size_t index,
                                                gantry_signature** signature);

typedef struct gantry_variable_info {
    const char* name;
    const char* symbol;
    size_t size;
    int is_constant; /* __constant__, and not __device__ */
} gantry_variable_info;

GANTRY_API gantry_status gantry_image_variable_count(const gantry_image* image, size_t* count);
GANTRY_API gantry_status gantry_image_variable_at(const gantry_image* image, size_t index,
                                                  gantry_variable_info* info);

/* How much is known of a kernel's parameters, and so checked. */
typedef GANTRY_ENUM(gantry_knowledge){GANTRY_KNOWS_SIZES = 0, GANTRY_KNOWS_KINDS = 1,
                                      GANTRY_KNOWS_TYPES = 2,
                                      GANTRY_KNOWS_DECLARATIONS = 3} gantry_knowledge;

typedef struct gantry_signature_info {
    const char* name;
    const char* symbol;
    const char* declaration;
    size_t param_count;
    size_t param_bytes;
    gantry_knowledge knowledge;
} gantry_signature_info;

/* A name or type that is not known is empty. */
typedef struct gantry_param_info {
    const char* name;
    const char* type;
    size_t offset;
    size_t size;
} gantry_param_info;

GANTRY_API gantry_status gantry_signature_describe(const gantry_signature* signature,
                                                   gantry_signature_info* info);
GANTRY_API gantry_status gantry_signature_param_at(const gantry_signature* signature, size_t index,
                                                   gantry_param_info* info);

/* Checks the arguments, and writes their block if it fits in `capacity` bytes. */
GANTRY_API gantry_status gantry_pack(const gantry_signature* signature, const gantry_arg* args,
                                     size_t count, void* block, size_t capacity, size_t* size);

/* Devices, streams and memory */

struct CUctx_st;
struct CUstream_st;

/* 0 where there is no working driver; gantry_device_open then says why. */
GANTRY_API int gantry_device_count(void);
GANTRY_API gantry_status gantry_device_open(int ordinal, gantry_device** device);
GANTRY_API gantry_status gantry_device_adopt(struct CUctx_st* context, gantry_device** device);
GANTRY_API gantry_status gantry_device_name(const gantry_device* device, const char** name);
GANTRY_API gantry_status gantry_device_arch(const gantry_device* device, const char** arch);
GANTRY_API gantry_status gantry_device_synchronize(const gantry_device* device);

GANTRY_API gantry_status gantry_stream_create(const gantry_device* device, gantry_stream** stream);

/* A CUstream or cudaStream_t that stays the host's. Null is the default stream. */
GANTRY_API gantry_status gantry_stream_adopt(const gantry_device* device,
                                             struct CUstream_st* native, gantry_stream** stream);
GANTRY_API gantry_status gantry_stream_synchronize(const gantry_stream* stream);

/* The elements are not initialised. */
GANTRY_API gantry_status gantry_buffer_allocate(const gantry_device* device, gantry_type element,
                                                size_t count, gantry_buffer** buffer);
GANTRY_API gantry_status gantry_buffer_address(const gantry_buffer* buffer, void** address);

/* Copies need the buffer's own type and count, or its size in GANTRY_BYTES. They run after the work
 * already queued, and return once they are done. */
GANTRY_API gantry_status gantry_buffer_upload(gantry_buffer* buffer, const void* values,
                                              gantry_type element, size_t count);
GANTRY_API gantry_status gantry_buffer_download(const gantry_buffer* buffer, void* values,
                                                gantry_type element, size_t count);

/* Modules and their variables */

GANTRY_API gantry_status gantry_module_load(const gantry_device* device, const gantry_image* image,
                                            gantry_module** module);

/* Compiles for the device. The options may be null. */
GANTRY_API gantry_status gantry_module_load_source(const gantry_device* device,
                                                   const gantry_source* source,
                                                   const gantry_options* options,
                                                   gantry_module** module);

/* Writes a whole variable from one value, which is checked and converted as an argument is. */
GANTRY_API gantry_status gantry_module_set(const gantry_module* module, const char* name,
                                           gantry_arg value);

/* Copy a whole variable, whose elements must be of this type. */
GANTRY_API gantry_status gantry_module_write(const gantry_module* module, const char* name,
                                             const void* values, gantry_type element, size_t count);
GANTRY_API gantry_status gantry_module_read(const gantry_module* module, const char* name,
                                            void* values, gantry_type element, size_t count);

/* A variable's device address, which is good while the module or one of its kernels lives. */
GANTRY_API gantry_status gantry_module_symbol(const gantry_module* module, const char* name,
                                              void** address, size_t* size);

GANTRY_API gantry_status gantry_module_kernel(const gantry_module* module, const char* name,
                                              gantry_kernel** kernel);

/* Launching */

enum {
    GANTRY_COVER = 1, /* `grid` counts threads, and Gantry chooses the block */
    GANTRY_COOPERATIVE = 2,
    GANTRY_PROGRAMMATIC_DEPENDENT = 4
};

/* Dimensions that are not used are 1. What is left zero after `block` is not asked for. */
typedef struct gantry_launch_config {
    int64_t grid[3];
    int64_t block[3];
    int64_t cluster[3];
    size_t shared_bytes;
    const gantry_stream* stream;
    uint64_t flags;
} gantry_launch_config;

/* At least one thread for each element. The kernel must check its index. */
GANTRY_API gantry_launch_config gantry_cover(int64_t x, int64_t y, int64_t z);

GANTRY_API gantry_status gantry_kernel_signature(const gantry_kernel* kernel,
                                                 gantry_signature** signature);

/* Checks the arguments, packs them and queues the kernel. */
GANTRY_API gantry_status gantry_launch(const gantry_kernel* kernel,
                                       const gantry_launch_config* config, const gantry_arg* args,
                                       size_t count);

#ifdef __cplusplus
}
#endif

#undef GANTRY_ENUM

/* NOLINTEND(modernize-*,readability-identifier-naming,*-macro-*) */

#endif
