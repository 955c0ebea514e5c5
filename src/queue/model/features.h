/* Slurm's --constraint: names joined by & or a comma (and) and | (or), from left to right, with
 * parentheses or brackets around groups. NAME*N asks for N nodes that have it. */
#pragma once

/* 1 if one machine with `features`, a list with commas, is what the expression asks for; 0 if not;
 * and -1 if it is malformed. */
int features_satisfy(const char *features, const char *expression);
