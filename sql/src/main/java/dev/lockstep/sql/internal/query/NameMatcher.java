package dev.lockstep.sql.internal.query;

import com.google.common.collect.Iterables;
import dev.lockstep.sql.internal.text.Token;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.sql.validate.SqlNameMatcher;
import org.apache.calcite.sql.validate.SqlNameMatchers;
import org.jspecify.annotations.Nullable;

/** Lets a name ignore letter case unless it was quoted. Calcite has one rule for all names. */
record NameMatcher(Set<String> quoted) implements SqlNameMatcher {
  /** So that Calcite's own comparisons fail before they take a wrong name. */
  @Override
  public boolean isCaseSensitive() {
    return true;
  }

  @Override
  public boolean matches(String actual, String typed) {
    return actual.equals(typed) || (!quoted.contains(typed) && actual.equalsIgnoreCase(typed));
  }

  @Override
  public @Nullable RelDataTypeField field(RelDataType row, String typed) {
    Token token =
        new Token(quoted.contains(typed) ? Token.Kind.QUOTED : Token.Kind.WORD, typed, 0, 0);
    return token
        .pick(row.getFieldNames())
        .map(name -> row.getField(name, true, false))
        .orElse(null);
  }

  @Override
  public int frequency(Iterable<String> names, String typed) {
    int exact = Iterables.frequency(names, typed);
    return exact > 0
        ? exact
        : Iterables.size(Iterables.filter(names, name -> matches(name, typed)));
  }

  @Override
  public <K extends List<String>, V> @Nullable V get(
      Map<K, V> map, List<String> prefix, List<String> names) {
    return SqlNameMatchers.withCaseSensitive(false).get(map, prefix, names);
  }

  @Override
  public String bestString() {
    return "";
  }

  @Override
  public Set<String> createSet() {
    return new LinkedHashSet<>();
  }
}
