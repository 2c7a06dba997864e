/**
 * Changes the target so that its tables fit their sources. {@code Ddl} says which statements that
 * takes, and is pure. {@code DdlRunner} runs them. Nothing here drops, narrows or renames, so any
 * of it may be repeated. It knows nothing of staging or commits.
 */
package dev.plumline.evolve;
