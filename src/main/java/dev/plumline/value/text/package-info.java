/**
 * Converters of the character types, enums, and types that only the database can judge. They know
 * nothing of the format that a value came in.
 */
package dev.plumline.value.text;
