/**
 * A run inside this process: its state directory, its embedded database, and what it resumes from.
 * A job on a cluster uses none of it.
 */
package dev.plumline.local;
