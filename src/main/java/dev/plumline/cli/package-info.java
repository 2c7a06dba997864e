/**
 * The commands and their arguments. {@code Submit} is the jar's main class on a cluster, and users'
 * scripts name it. Nothing imports this package.
 */
package dev.plumline.cli;
