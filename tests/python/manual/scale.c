void scale(float* y, const float* x) {
  for (int i = 0; i < 4096; ++i) y[i] = 2 * x[i];
}
