/* Functions for building tables. libm's differ in their last bits from one system to the next;
 * these use only + - * / and so give the same entries everywhere, to about 14 digits. sqrt(),
 * floor() and their kind are exact by IEEE 754, and may be used as they are. */
#pragma once

double exact_exp(double x);
double exact_log(double x);           /* x > 0 */
double exact_pow(double x, double y); /* x >= 0, y > 0 */
double exact_sin(double radians);
double exact_cos(double radians);
