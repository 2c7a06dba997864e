package dev.plumline.schema;

import java.util.Collection;
import java.util.Set;

/** Picks the tables that a command works on, among the ids of the job's tables. */
public interface TableChoice {
  Set<String> among(Collection<String> ids);
}
