/**
 * Files, loaded once or watched for, as messages in the order of their names. {@code FileInput} is
 * the way in. It leaves a file's content to the formats.
 */
package dev.plumline.source.file;
