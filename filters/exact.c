#include "filters/exact.h"

#include <math.h>

double exact_exp(double x)
{
    x = fmax(-700, fmin(x, 700));
    const double doublings = floor(x / M_LN2 + 0.5), rest = x - doublings * M_LN2;
    double sum = 1;
    for (int n = 16; n > 0; n--)
        sum = 1 + sum * rest / n;
    return ldexp(sum, (int)doublings);
}

double exact_log(double x)
{
    int exponent;
    const double mantissa = 2 * frexp(x, &exponent), z = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int n = 35; n > 0; n -= 2)
        sum = 1.0 / n + sum * z * z;
    return 2 * z * sum + (exponent - 1) * M_LN2;
}

double exact_pow(double x, double y)
{
    return x == 0 || y == 1 ? x : exact_exp(y * exact_log(x));
}

double exact_sin(double radians)
{
    const double x = remainder(radians, 2 * M_PI);
    double sum = 1;
    for (int n = 30; n > 0; n -= 2)
        sum = 1 - sum * x * x / (n * (n + 1));
    return x * sum;
}

double exact_cos(double radians)
{
    return exact_sin(remainder(radians, 2 * M_PI) + M_PI / 2);
}
