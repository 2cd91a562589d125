#include <stddef.h>

#include "product.h"

static float a[64 * 64], b[64 * 64], c[64 * 64];

int main(void) {
  a[0] = b[0] = 3;
#include "call.h"
  return c[0] != 9;
}
