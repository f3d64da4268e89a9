// GMP's inner loops are assembly with jump tables and no unwind information.
#include <gmp.h>

int main(void) {
  mpz_t number, product, rest;
  mpz_inits(number, product, rest, NULL);
  mpz_ui_pow_ui(number, 12345, 90);
  mpz_add_ui(rest, number, 77);
  mpz_mul(product, number, rest);
  mpz_add_ui(product, product, 5);
  mpz_tdiv_r(rest, product, number);
  return mpz_cmp_ui(rest, 5);
}
