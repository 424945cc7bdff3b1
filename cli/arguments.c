#include "arguments.h"

#include "input/unicode.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

enum { DELIMITER, QUOTE, HEADER, SKIP, ENCODING, JSON, QUIET, HELP };

static const cli_flag shared_flags[] = {
    [DELIMITER] =
        {"delimiter", 0, "C",
         "what parts the fields: one character, tab or space (default: what the file shows)"},
    [QUOTE] = {"quote", 0, "KIND",
               "of the quotes around fields: double, single, none, or backslash for double ones "
               "with \\\" within (default: double, unless they may be strays)"},
    [SKIP] =
        {"skip", 0, "LINES",
         "lines to leave out of each text file: 2 for the first two, or ranges, as in 2-3,90-"},
    [HEADER] = {"header", 0, "LINE",
                "the line that names the columns, or 0 for none (default: what the file shows)"},
    [ENCODING] = {"encoding", 0, "NAME",
                  "of text without a byte-order mark, such as windows-1252 (default: UTF-8)"},
    [JSON] = {"json", 0, NULL, "print the result as one JSON object"},
    [QUIET] = {"quiet", 'q', NULL, "show neither progress nor notes"},
    [HELP] = {"help", 'h', NULL, "show this help"},
};

/* Options are numbered: a command's own, then the shared ones, then the library's. */
enum {
    FIRST_SHARED = CLI_MOST_FLAGS,
    FIRST_OF_LIBRARY = FIRST_SHARED + CLI_COUNT(shared_flags),
    MOST_OPTIONS = 128,
    FIRST_LONG_CODE = 256 /* for getopt_long, beyond every letter */
};

static cli_flag as_flag(const fdiv_option *option)
{
    return (cli_flag){option->name, 0, option->values, option->help};
}

/* Its name is NULL where the number is unused. */
static cli_flag option_at(const cli_command *command, size_t number)
{
    if (number < FIRST_SHARED)
        return command ? command->flags[number] : (cli_flag){0};
    if (number < FIRST_OF_LIBRARY)
        return shared_flags[number - FIRST_SHARED];
    const fdiv_option *option = fdiv_option_at(number - FIRST_OF_LIBRARY);
    return option ? as_flag(option) : (cli_flag){0};
}

static char *with_hyphens(const char *name, char typed[CLI_LONGEST_NAME])
{
    (void)snprintf(typed, CLI_LONGEST_NAME, "%s", name);
    for (char *at = typed; (at = strchr(at, '_'));)
        *at = '-';
    return typed;
}

bool cli_spell_option(const cli_command *command, const char *name, size_t length,
                      char typed[CLI_LONGEST_NAME])
{
    for (size_t number = 0; number < MOST_OPTIONS; number++) {
        const char *known = option_at(command, number).name;
        if (known && strlen(known) == length && memcmp(known, name, length) == 0)
            return with_hyphens(known, typed);
    }
    return false;
}

/* Whether a list, of words between spaces or bars, has the first `length` characters of `word`. */
static bool lists(const char *list, const char *word, size_t length)
{
    for (size_t size = 0; *list; list += size + (list[size] != '\0'))
        if ((size = strcspn(list, " |")) == length && memcmp(list, word, length) == 0)
            return true;
    return false;
}

/* ---- Parsing ------------------------------------------------------------------------------- */

/* The readers of files need some lists too. */
static fdiv_status append_item(cli_call *call, const char *name, const char *item)
{
    cli_buffer *list = strcmp(name, "missing") == 0                  ? &call->format.missing
                       : lists("by categorical", name, strlen(name)) ? &call->format.labels
                                                                     : NULL;
    return list && !cli_buffer_add(list, item, strlen(item) + 1)
               ? CLI_NO_MEMORY(&call->error)
               : fdiv_options_append(call->options, name, item, &call->error);
}

/* An item may stand in double quotes, with "" for one within, so that a name may hold a comma. The
 * list is split in place. */
static fdiv_status take_list(cli_call *call, const char *name, char *list)
{
    for (bool has_more = true; has_more; list++) {
        char *item = list + strspn(list, " "), *close = *item == '"' ? strchr(item + 1, '"') : NULL;
        while (close && close[1] == '"')
            close = strchr(close + 2, '"');
        close = close && strchr(",", close[1 + strspn(close + 1, " ")]) ? close : NULL;
        char *end = list = strchrnul(close ? close : item, ',');
        has_more = *list;
        if (close)
            end = item;
        for (const char *at = item + 1; close && at < close; at += 1 + (*at == '"'))
            *end++ = *at;
        while (!close && end > item && end[-1] == ' ')
            end--;
        *end = '\0';
        CLI_TRY(append_item(call, name, item));
    }
    return FDIV_OK;
}

static fdiv_status pass_on(cli_call *call, fdiv_option option, char *value)
{
    if (strcmp(option.name, "by") == 0)
        return append_item(call, option.name, value);
    if (option.values && (strchr(value, '"') || (*value && lists("missing categorical", option.name,
                                                                 strlen(option.name)))))
        return take_list(call, option.name, value);
    return fdiv_options_set(call->options, option.name, value, &call->error);
}

static fdiv_status take_library_option(cli_call *call, fdiv_option option, const char *value)
{
    if (!value)
        value = "true";
    if (strcmp(option.name, "method") == 0)
        call->method = value;
    if (strcmp(option.name, "frontier") == 0)
        call->frontier = strcmp(value, "false") != 0;
    if (strcmp(option.name, "directions") == 0 && !lists(option.values, value, strlen(value))) {
        call->directions_file = value;
        return FDIV_OK;
    }
    if (strcmp(option.name, "decimal") == 0)
        call->format.decimal = strcmp(value, "comma") == 0 ? ',' : '.';
    if (strcmp(option.name, "threads") == 0)
        call->threads = strtoul(value, NULL, 10);
    char *composed = strdup(value);
    fdiv_status status = composed && cli_compose(&composed, &(size_t){strlen(value) + 1})
                             ? pass_on(call, option, composed)
                             : CLI_NO_MEMORY(&call->error);
    free(composed);
    return status;
}

static fdiv_status take_delimiter(cli_call *call, const char *value)
{
    const char *character = lists("tab|\\t", value, strlen(value)) ? "\t"
                            : strcmp(value, "space") == 0          ? " "
                                                                   : value;
    if (strlen(character) != 1 || strchr("\"\r\n.+-0123456789eE", *character))
        return CLI_FAIL(&call->error,
                        "`delimiter` must be tab, space, or one character that is no part of a "
                        "number, not '%s'",
                        value);
    call->format.delimiter = *character;
    return FDIV_OK;
}

static fdiv_status take_header(cli_call *call, const char *value)
{
    if (!*value || value[strspn(value, "0123456789")])
        return CLI_FAIL(&call->error, "`header` must be the number of a line, or 0, not '%s'",
                        value);
    call->format.header_line = strtoul(value, NULL, 10);
    call->format.has_no_header = call->format.header_line == 0;
    return FDIV_OK;
}

static fdiv_status take_quote(cli_call *call, const char *value)
{
    size_t length = strlen(value);
    call->format.has_escapes = strcmp(value, "backslash") == 0;
    call->format.has_no_quotes = strcmp(value, "none") == 0;
    call->format.quote = (char)(lists("double|backslash|\"", value, length) ? '"'
                                : lists("single|'", value, length)          ? '\''
                                                                            : 0);
    return call->format.quote || call->format.has_no_quotes
               ? FDIV_OK
               : CLI_FAIL(&call->error,
                          "`quote` must be double, single, backslash or none, not '%s'", value);
}

static fdiv_status take_skips(cli_call *call, const char *value)
{
    cli_format *format = &call->format;
    for (char *at = (char *)value;
         isdigit((unsigned char)*at) && format->skip_count < CLI_MOST_SKIPS; at++) {
        size_t *range = format->skips[format->skip_count++];
        range[1] = strtoul(at, &at, 10);
        range[0] = *at == '-' ? range[1] : 1;
        if (*at == '-')
            range[1] = isdigit((unsigned char)*++at) ? strtoul(at, &at, 10) : SIZE_MAX;
        if (range[1] > 0 && range[1] < range[0])
            break;
        if (!*at)
            return FDIV_OK;
        if (*at != ',')
            break;
    }
    return CLI_FAIL(&call->error,
                    "`skip` must be how many of the first lines to leave out, or up to %d ranges "
                    "of lines such as 2-3 or 90-, not '%s'",
                    CLI_MOST_SKIPS, value);
}

static fdiv_status take_option(cli_call *call, size_t number, const char *value)
{
    if (number >= FIRST_OF_LIBRARY)
        return take_library_option(call, *fdiv_option_at(number - FIRST_OF_LIBRARY), value);
    if (number < FIRST_SHARED)
        call->flags[number] = value ? value : "";
    if (number == FIRST_SHARED + DELIMITER && value)
        return take_delimiter(call, value);
    if (number == FIRST_SHARED + HEADER && value)
        return take_header(call, value);
    if (number == FIRST_SHARED + QUOTE && value)
        return take_quote(call, value);
    if (number == FIRST_SHARED + SKIP && value)
        return take_skips(call, value);
    if (number == FIRST_SHARED + ENCODING)
        call->format.encoding = value;
    call->json |= number == FIRST_SHARED + JSON;
    call->quiet |= number == FIRST_SHARED + QUIET;
    call->help |= number == FIRST_SHARED + HELP;
    return FDIV_OK;
}

typedef struct {
    char names[MOST_OPTIONS][CLI_LONGEST_NAME];
    struct option words[2 * MOST_OPTIONS + 1];
    char letters[2 * MOST_OPTIONS + 2];
    size_t number_of_letter[FIRST_LONG_CODE];
} getopt_tables;

static void fill_getopt_tables(const cli_command *command, getopt_tables *tables)
{
    struct option *word = tables->words;
    char *letter = tables->letters;
    *letter++ = ':'; /* we write the messages */
    for (size_t number = 0; number < MOST_OPTIONS; number++) {
        cli_flag option = option_at(command, number);
        if (!option.name)
            continue;
        int takes = option.values                ? required_argument
                    : number >= FIRST_OF_LIBRARY ? optional_argument
                                                 : no_argument;
        int code = FIRST_LONG_CODE + (int)number;
        *word++ = (struct option){option.name, takes, NULL, code};
        *word++ =
            (struct option){with_hyphens(option.name, tables->names[number]), takes, NULL, code};
        if (!option.letter)
            continue;
        tables->number_of_letter[(unsigned char)option.letter] = number;
        *letter++ = option.letter;
        if (option.values)
            *letter++ = ':';
    }
}

static fdiv_status refuse_option(cli_call *call, int code, const char *typed)
{
    const char *name = call->command->name;
    if (code == ':')
        return CLI_FAIL(&call->error, "%s needs a value", typed);
    if (optopt >= FIRST_LONG_CODE)
        return CLI_FAIL(&call->error, "%s: this option takes no value", typed);
    return CLI_FAIL(&call->error, "%s has no option %s; 'fdiv %s --help' lists them", name,
                    optopt ? (char[]){'-', (char)optopt, '\0'} : typed, name);
}

static fdiv_status list_files(cli_call *call)
{
    call->listed_files = calloc(call->file_count + CLI_MOST_FLAGS, sizeof *call->files);
    if (!call->listed_files)
        return CLI_NO_MEMORY(&call->error);
    call->files = memcpy(call->listed_files, call->files, call->file_count * sizeof *call->files);
    for (size_t number = 0; number < CLI_MOST_FLAGS; number++)
        if (call->command->names_input[number] && call->flags[number])
            call->files[call->file_count++] = (char *)call->flags[number];
    return FDIV_OK;
}

fdiv_status cli_parse_arguments(cli_call *call, int argc, char **argv)
{
    const cli_command *command = call->command;
    getopt_tables tables = {0};
    fill_getopt_tables(command, &tables);
    for (int code = 0; (code = getopt_long(argc, argv, tables.letters, tables.words, NULL)) >= 0;) {
        if (code == ':' || code == '?')
            return refuse_option(call, code, argv[optind - 1]);
        size_t number = code >= FIRST_LONG_CODE ? (size_t)code - FIRST_LONG_CODE
                                                : tables.number_of_letter[code];
        CLI_TRY(take_option(call, number, optarg));
    }
    call->files = argv + optind;
    call->file_count = (size_t)(argc - optind);
    if (!call->help &&
        (call->file_count < command->least_files || call->file_count > command->most_files))
        return CLI_FAIL(&call->error, "too %s files; usage: fdiv %s %s [options]",
                        call->file_count < command->least_files ? "few" : "many", command->name,
                        command->usage);
    return list_files(call);
}

/* ---- Help ---------------------------------------------------------------------------------- */

static bool applies(const fdiv_option *option, const cli_command *command)
{
    const char *use = command->uses ? command->uses : command->name;
    for (size_t size = 0; option->uses && *use; use += size + (use[size] != '\0'))
        if (lists(option->uses, use, size = strcspn(use, " ")))
            return true;
    return !option->uses;
}

static void print_option(cli_flag option, const char *fallback)
{
    enum { MARGIN = 28, WIDTH = 100 };
    char typed[CLI_LONGEST_NAME], text[512];
    int column = option.letter ? printf("  -%c, ", option.letter) : printf("      ");
    column += printf("--%s%s%s%s", with_hyphens(option.name, typed), option.values ? " " : "",
                     option.values ? option.values : "",
                     strcmp(option.name, "directions") == 0 ? "|FILE" : "");
    (void)snprintf(text, sizeof text, fallback && option.values ? "%s (default: %s)" : "%s",
                   option.help, fallback);
    if (column >= MARGIN)
        column = WIDTH;
    for (char *rest = text, *word = NULL; (word = strsep(&rest, " "));) {
        if (column + 1 + (int)strlen(word) > WIDTH)
            column = printf("\n") - 1;
        column += printf("%*s%s", column < MARGIN ? MARGIN - column : 1, "", word);
    }
    printf("\n");
}

void cli_print_help(const cli_command *command)
{
    printf("usage: fdiv %s %s [options]\n\n%s\n\n", command->name, command->usage,
           command->summary);
    for (size_t number = 0; number < FIRST_SHARED && command->flags[number].name; number++)
        print_option(command->flags[number], NULL);
    const fdiv_option *option = NULL;
    for (size_t i = 0; (option = fdiv_option_at(i)); i++)
        if (applies(option, command))
            print_option(as_flag(option), option->fallback);
    for (size_t i = 0; i < CLI_COUNT(shared_flags); i++)
        print_option(shared_flags[i], NULL);
}
