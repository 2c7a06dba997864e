/**
 * The target's tables as its catalog describes them, and the plan that joins them to the job file.
 * It knows nothing of records or of Flink.
 */
package dev.plumline.schema;
