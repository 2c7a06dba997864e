/**
 * What the user asked for: the immutable model of a job, and the error for a wrong setup. It knows
 * no other package, and nothing of how a job file is written.
 */
package dev.plumline.config;
