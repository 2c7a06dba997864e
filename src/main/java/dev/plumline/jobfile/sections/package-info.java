/**
 * The sections of a job file: their options, the rules between them, and the list of sources. What
 * needs the catalog is left to planning.
 */
package dev.plumline.jobfile.sections;
