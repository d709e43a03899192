// A block of TILE x ROWS threads turns a tile of TILE x TILE around in shared memory. PAD widens
// its rows there, so that a column lies in different banks.
extern "C" __global__ void transpose(const float* in, float* out, int n) {
    __shared__ float tile[TILE][TILE + PAD];
    const int left = blockIdx.x * TILE;
    const int top = blockIdx.y * TILE;
    const int x = threadIdx.x;
    for (int step = 0; step < TILE; step += ROWS) {
        const int y = threadIdx.y + step;
        if (left + x < n && top + y < n) {
            tile[y][x] = in[(top + y) * n + left + x];
        }
    }
    __syncthreads();
    for (int step = 0; step < TILE; step += ROWS) {
        const int y = threadIdx.y + step;
        if (top + x < n && left + y < n) {
            out[(left + y) * n + top + x] = tile[x][y];
        }
    }
}
