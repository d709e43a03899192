#include <gantry/gantry.h>

#include <stdio.h>
#include <stdlib.h>

static void check(gantry_status status) {
    if (status != GANTRY_OK) {
        fprintf(stderr, "%s\n", gantry_last_error());
        exit(1);
    }
}

int main(void) {
    gantry_source* source = NULL;
    gantry_device* gpu = NULL;
    gantry_module* module = NULL;
    gantry_kernel* scale = NULL;
    check(
        gantry_source_text("__constant__ float bias;\n"
                           "__global__ void scale(float* x, float a, int n) {\n"
                           "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                           "    if (i < n) x[i] = a * x[i] + bias;\n"
                           "}",
                           "scale.cu", &source));
    check(gantry_device_open(0, &gpu));
    check(gantry_module_load_source(gpu, source, NULL, &module));
    check(gantry_module_kernel(module, "scale", &scale));
    check(gantry_module_set(module, "bias", gantry_arg_f64(0.5)));

    float values[] = {1, 2, 3};
    gantry_buffer* x = NULL;
    check(gantry_buffer_allocate(gpu, GANTRY_F32, 3, &x));
    check(gantry_buffer_upload(x, values, GANTRY_F32, 3));

    const gantry_launch_config config = gantry_cover(3, 1, 1);
    gantry_arg args[] = {gantry_arg_buffer(x), gantry_arg_f32(2), gantry_arg_i32(3)};
    check(gantry_launch(scale, &config, args, 3));
    check(gantry_buffer_download(x, values, GANTRY_F32, 3));
    printf("%g %g %g\n", values[0], values[1], values[2]); /* 2.5 4.5 6.5 */

    args[2] = gantry_arg_f32(3);
    if (gantry_launch(scale, &config, args, 3) == GANTRY_ARGUMENTS_REFUSED) {
        puts(gantry_last_error());
    }

    gantry_buffer_free(x);
    gantry_kernel_free(scale);
    gantry_module_free(module);
    gantry_device_free(gpu);
    gantry_source_free(source);
    return 0;
}
