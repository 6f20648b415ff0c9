"""Models and saved chats depend on these names. Tools and optional arguments may be added."""

import pytest

from bob_tui.core.tools.catalogue import TOOLS

RELEASED = """\
read read_file path start_line? end_line?
read list_directory path?
read search_files pattern path? glob?
read open_file path line?
read git_read view ref? path?
edit write_file path content
edit edit_file path old_text new_text replace_all?
edit delete_file path
execute run_command command terminal? timeout? background? interactive?
execute open_terminal name? cwd?
execute read_terminal name
execute close_terminal name
execute list_terminals
web web_search query
web fetch_webpage url offset?
memory memory_read file
memory memory_write file content
memory memory_append file content
memory memory_list
todo manage_todo_list todos
subagent spawn_subagent task tools? timeout?
skill use_skill name
planning preview_plan title summary? items
planning update_plan title summary? items
planning plan_submit title markdown
backlog create_backlog_items connection?
backlog fetch_backlog_items state? labels? query? limit? connection?
backlog add_comment id body connection?
backlog update_backlog_item id title? description? state? labels? connection?"""


@pytest.mark.parametrize("line", RELEASED.splitlines(), ids=lambda line: line.split()[1])
def test_a_released_tool_takes_what_it_took(line):
    group, name, *arguments = line.split()
    schema = TOOLS[name].parameters
    assert TOOLS[name].group == group
    assert set(schema["required"]) == {each for each in arguments if not each.endswith("?")}
    assert set(schema["properties"]) >= {each.removesuffix("?") for each in arguments}
