/**
 * Translates a job file of DataX or go-etl into Plumline's own settings. It builds no {@code
 * JobSpec}: the sections judge its result like any other file.
 */
package dev.plumline.jobfile.datax;
