/**
 * Canal's flat messages, each with any number of rows. Knows nothing of the tables that they go to.
 */
package dev.plumline.format.canal;
