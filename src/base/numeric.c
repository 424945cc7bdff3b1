#include "base/numeric.h"

double fdiv_log_choose(double n, double k)
{
    return fdiv_log_gamma(n + 1) - fdiv_log_gamma(k + 1) - fdiv_log_gamma(n - k + 1);
}

double fdiv_normal_cdf(double x)
{
    return 0.5 * erfc(-x * M_SQRT1_2);
}

double fdiv_normal_quantile(double probability)
{
    if (probability <= 0 || probability >= 1)
        return probability <= 0 ? -INFINITY : INFINITY;
    /* Hastings's approximation to the lower tail, then two of Halley's steps. */
    double tail = fmin(probability, 1 - probability);
    double t = sqrt(-2 * log(tail));
    double x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
    for (int step = 0; step < 2; step++) {
        double newton = (fdiv_normal_cdf(x) - tail) * sqrt(2 * M_PI) * exp(x * x / 2);
        x -= newton / (1 + x * newton / 2);
    }
    return probability < 0.5 ? x : -x;
}

double fdiv_student_quantile(double probability, double freedom)
{
    if (freedom < 2)
        return tan(M_PI * (probability - 0.5));
    if (freedom < 3)
        return (2 * probability - 1) / sqrt(2 * probability * (1 - probability));
    /* Fisher's expansion in 1 / freedom. */
    double z = fdiv_normal_quantile(probability), s = z * z;
    double first = (s + 1) / 4, second = ((5 * s + 16) * s + 3) / 96;
    double third = (((3 * s + 19) * s + 17) * s - 15) / 384;
    double fourth = ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160;
    return z * (1 + (first + (second + (third + fourth / freedom) / freedom) / freedom) / freedom);
}

double fdiv_z_of_ratio(double ratio, double freedom)
{
    double variance = 2 / (9 * freedom);
    return (cbrt(ratio) - 1 + variance) / sqrt(variance);
}
