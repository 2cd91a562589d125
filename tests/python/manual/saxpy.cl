kernel void saxpy(global float* y, global const float* x, float a) {
  for (int i = 0; i < TILE; ++i) y[get_global_id(0) * TILE + i] += a * x[get_global_id(0) * TILE + i];
}
