import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.lang.model.element.*;
import javax.lang.model.type.TypeKind;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

/**
 * Writes a SCIP index of Java sources, from what javac resolves. It needs JDK 17 or later.
 *
 * <p>Usage: java JavaToScip.java ROOT OUTPUT CLASSPATH SOURCE_DIR...
 */
public class JavaToScip extends TreePathScanner<Void, Void> {
  static final int DEFINITION = 1;
  static final int UTF8 = 1;
  static final int UTF16 = 2;
  static final String GAP = "(?:\\s|//.*|/\\*(?s:.*?)\\*/)";

  final Trees trees;
  final Elements elements;
  final CompilationUnitTree unit;
  final String text;
  // Keyed by offset, because javac shares some trees between parents.
  final Map<Integer, Message> occurrences = new TreeMap<>();

  JavaToScip(JavacTask task, CompilationUnitTree unit) throws IOException {
    this.trees = Trees.instance(task);
    this.elements = task.getElements();
    this.unit = unit;
    this.text = unit.getSourceFile().getCharContent(true).toString();
  }

  public static void main(String[] args) throws IOException {
    if (args.length < 4) {
      System.err.println("Usage: java JavaToScip.java ROOT OUTPUT CLASSPATH SOURCE_DIR...");
      System.exit(2);
    }
    Path root = Path.of(args[0]).toRealPath();
    var sources = new TreeSet<Path>();
    for (String directory : Arrays.copyOfRange(args, 3, args.length)) {
      try (var paths = Files.walk(root.resolve(directory).toRealPath())) {
        paths.filter(path -> path.toString().endsWith(".java")).forEach(sources::add);
      }
    }
    // Without module declarations, tests and several modules compile together.
    sources.removeIf(path -> path.endsWith("module-info.java"));

    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    var options = List.of("-cp", args[2], "-proc:none", "-nowarn", "-XDshould-stop.ifError=FLOW");
    var inputs = files.getJavaFileObjectsFromPaths(sources);
    var task = (JavacTask) compiler.getTask(null, files, null, options, null, inputs);
    var units = task.parse();
    task.analyze();

    // The field numbers are those of scip.proto.
    var tool = new Message().add(1, "JavaToScip");
    var metadata = new Message().add(2, tool).add(3, root.toUri().toString()).add(4, UTF8);
    var index = new Message().add(1, metadata);
    for (CompilationUnitTree unit : units) {
      Path path = Path.of(unit.getSourceFile().toUri());
      if (!path.startsWith(root)) continue;
      var scanner = new JavaToScip(task, unit);
      scanner.scan(unit, null);
      var document = new Message().add(1, root.relativize(path).toString().replace('\\', '/'));
      scanner.occurrences.values().forEach(occurrence -> document.add(2, occurrence));
      index.add(2, document.add(4, "Java").add(6, UTF16));
    }
    Files.write(Path.of(args[1]), index.toByteArray());
  }

  @Override
  public Void visitClass(ClassTree tree, Void unused) {
    define(tree.getModifiers(), "");
    return super.visitClass(tree, unused);
  }

  @Override
  public Void visitMethod(MethodTree tree, Void unused) {
    define(tree.getModifiers(), GAP + "*+[({]");
    return super.visitMethod(tree, unused);
  }

  @Override
  public Void visitVariable(VariableTree tree, Void unused) {
    define(tree.getModifiers(), GAP + "*+[=,;\\[(){}]");
    return super.visitVariable(tree, unused);
  }

  @Override
  public Void visitIdentifier(IdentifierTree tree, Void unused) {
    refer(tree, current());
    return null;
  }

  @Override
  public Void visitMemberSelect(MemberSelectTree tree, Void unused) {
    refer(tree, current());
    return super.visitMemberSelect(tree, unused);
  }

  @Override
  public Void visitMemberReference(MemberReferenceTree tree, Void unused) {
    refer(tree, current());
    return super.visitMemberReference(tree, unused);
  }

  @Override
  public Void visitImport(ImportTree tree, Void unused) {
    // javac leaves a static import unresolved, since it can name several overloads.
    if (tree.isStatic()
        && tree.getQualifiedIdentifier() instanceof MemberSelectTree name
        && elementOf(name.getExpression()) instanceof TypeElement owner) {
      var members = new ArrayList<Element>(elements.getAllMembers(owner));
      members.removeIf(member -> !member.getSimpleName().equals(name.getIdentifier()));
      members.removeIf(member -> !member.getModifiers().contains(Modifier.STATIC));
      if (members.size() == 1) refer(name, members.get(0));
    }
    return super.visitImport(tree, unused);
  }

  @Override
  public Void visitNewClass(NewClassTree tree, Void unused) {
    Element constructor = current();
    if (tree.getClassBody() != null && constructor != null) {
      // An anonymous class's generated constructor only calls the one that is meant.
      if (trees.getTree(constructor) instanceof MethodTree generated
          && generated.getBody().getStatements().get(0) instanceof ExpressionStatementTree call) {
        constructor = elementOf(call.getExpression());
      }
    }
    Tree name = tree.getIdentifier();
    if (name instanceof ParameterizedTypeTree generic) name = generic.getType();
    if (name instanceof AnnotatedTypeTree annotated) name = annotated.getUnderlyingType();
    if (constructor != null && isWritten(constructor)) refer(name, constructor);
    return super.visitNewClass(tree, unused);
  }

  Element current() {
    return trees.getElement(getCurrentPath());
  }

  Element elementOf(Tree tree) {
    return trees.getElement(new TreePath(getCurrentPath(), tree));
  }

  boolean isWritten(Element element) {
    return elements.getOrigin(element) == Elements.Origin.EXPLICIT
        && trees.getTree(element) != null;
  }

  /** Returns the offset after a tree, or -1 if javac generated it. */
  int end(Tree tree) {
    return (int) trees.getSourcePositions().getEndPosition(unit, tree);
  }

  /** The tree API has no position for a declared name, so this finds it by what follows it. */
  void define(ModifiersTree modifiers, String follower) {
    Element element = current();
    if (!isReported(element) || !isWritten(element) || name(element).isEmpty()) return;
    Tree tree = getCurrentPath().getLeaf();
    int start = (int) trees.getSourcePositions().getStartPosition(unit, tree);
    String letter = "\\p{javaJavaIdentifierPart}";
    String name = "(?<!%s)(%s)(?!%1$s)".formatted(letter, Pattern.quote(name(element)));
    Matcher matcher = Pattern.compile(GAP + "|" + name + follower).matcher(text);
    matcher.region(Math.max(start, end(modifiers)), text.length());
    while (matcher.find()) {
      if (matcher.group(1) != null) {
        add(matcher.start(1), element, DEFINITION);
        return;
      }
    }
  }

  void refer(Tree tree, Element element) {
    if (!isReported(element)) return;
    String name = name(element);
    int start = end(tree) - name.length();
    // These look like fields to javac.
    if (name.equals("this") || name.equals("super") || name.equals("class")) return;
    if (!name.isEmpty() && text.startsWith(name, start)) add(start, fieldOfAccessor(element), 0);
  }

  /** A record's generated accessor is declared by its component. */
  Element fieldOfAccessor(Element element) {
    Element owner = element.getEnclosingElement();
    if (owner.getKind() == ElementKind.RECORD
        && element instanceof ExecutableElement method
        && method.getParameters().isEmpty()
        && !isWritten(method)) {
      for (Element member : owner.getEnclosedElements()) {
        if (member.getKind().isField() && name(member).equals(name(method))) return member;
      }
    }
    return element;
  }

  void add(int start, Element element, int roles) {
    long line = unit.getLineMap().getLineNumber(start);
    int column = start - (int) unit.getLineMap().getStartPosition(line);
    int length = name(element).length();
    var range = new Message().varint((int) line - 1).varint(column).varint(column + length);
    String symbol = "javac . . . " + descriptors(element);
    occurrences.putIfAbsent(start, new Message().add(1, range).add(2, symbol).add(3, roles));
  }

  static boolean isReported(Element element) {
    if (element == null || element.asType().getKind() == TypeKind.ERROR) return false;
    return element instanceof TypeElement
        || element instanceof ExecutableElement
        || element.getKind().isField();
  }

  static String name(Element element) {
    boolean isConstructor = element.getKind() == ElementKind.CONSTRUCTOR;
    return (isConstructor ? element.getEnclosingElement() : element).getSimpleName().toString();
  }

  String descriptors(Element element) {
    if (element instanceof TypeElement type) {
      // Binary names tell local and anonymous classes apart.
      return type.getEnclosingElement() instanceof TypeElement outer
          ? descriptors(outer) + name(type) + "#"
          : elements.getBinaryName(type).toString().replace('.', '/') + "#";
    }
    Element owner = element.getEnclosingElement();
    if (element.getKind().isField()) return descriptors(owner) + name(element) + ".";
    int overload =
        owner.getEnclosedElements().stream()
            .filter(member -> member instanceof ExecutableElement)
            .filter(member -> member.getSimpleName().equals(element.getSimpleName()))
            .toList()
            .indexOf(element);
    String name = element.getKind() == ElementKind.CONSTRUCTOR ? "`<init>`" : name(element);
    return descriptors(owner) + name + (overload > 0 ? "(+" + overload + ")." : "().");
  }

  /** A protobuf message. */
  static class Message extends ByteArrayOutputStream {
    Message varint(int value) {
      for (; value >= 0x80; value >>= 7) write(value & 0x7F | 0x80);
      write(value);
      return this;
    }

    Message add(int field, int value) {
      return varint(field << 3).varint(value);
    }

    Message add(int field, String value) {
      return add(field, value.getBytes(StandardCharsets.UTF_8));
    }

    Message add(int field, Message value) {
      return add(field, value.toByteArray());
    }

    Message add(int field, byte[] value) {
      varint(field << 3 | 2).varint(value.length).writeBytes(value);
      return this;
    }
  }
}
