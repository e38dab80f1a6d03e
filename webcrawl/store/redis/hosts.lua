-- In a partition: hosts, and their places in the ready queues.
-- Times stay text, since cjson would round them.

local HOSTS, COUNTS, NAMES = prefix .. 'hosts', prefix .. 'counts', prefix .. 'names'

local function held_key(worker) return prefix .. 'held:' .. worker end
local function due_key(host, priority) return prefix .. 'due' .. priority .. ':' .. host.name end

local function count_trouble(host, sign)
  if host.parked then
    add_to(COUNTS, 'hosts ' .. host.parked, sign)
    add_to(COUNTS, 'held_queued ' .. host.parked, sign * host.queued)
    add_to(COUNTS, 'held_waiting ' .. host.parked, sign * host.waiting)
  elseif host.failing and host.queued + host.waiting > 0 then
    add_to(COUNTS, 'failing_hosts ' .. host.failing, sign)
    add_to(COUNTS, 'failing_queued ' .. host.failing, sign * host.queued)
    add_to(COUNTS, 'failing_waiting ' .. host.failing, sign * host.waiting)
    set_score(prefix .. 'failing:' .. host.failing, host.name, sign > 0 and '0')
  end
end

-- `priority` names the ready queue that the host is in.
-- `queues` and `dues` count the URLs in the host's front queues and due sets, by priority.
-- `urls` counts all of them, by state, flags and reason.
local HOST_FIELDS = {
  'next_at', 'parked', 'wakes', 'interrupted_at', 'queued', 'waiting', 'holder', 'inlinks',
  'discovered', 'queues', 'dues', 'priority', 'due', 'waits_for', 'failing', 'urls',
}

local function find_host(name)
  local stored = read('HGET', HOSTS, name)
  if not stored then return nil end
  local host, row = { name = name, stored = stored }, cmsgpack.unpack(stored)
  for i, field in ipairs(HOST_FIELDS) do host[field] = row[i] end
  host.urls = host.urls or {} -- format 1 has none
  return host
end

-- Reads a host for changing, or adds an unknown one. `save_host` must follow.
local function open_host(name)
  local host = find_host(name)
  if host then
    count_trouble(host, -1)
    return host
  end
  set_score(NAMES, string.reverse(name), '0') -- reversed, a site's hosts stand together
  return {
    name = name, next_at = '0', interrupted_at = '0', queued = 0, waiting = 0, inlinks = 0,
    discovered = 0, queues = {}, dues = {}, urls = {},
  }
end

local function later(a, b) return tonumber(a) > tonumber(b) and a or b end
local function earlier(a, b) return tonumber(a) < tonumber(b) and a or b end

local function place_in_queue(host, now)
  if host.holder or (host.parked and not host.wakes) then return false, false end
  local best, first = false, false
  for priority in pairs(host.queues) do best = best and earlier(best, priority) or priority end
  if best then return best, later(host.next_at, earlier(host.due or now, now)) end
  for priority in pairs(host.dues) do
    flush()
    local due = read('ZRANGE', due_key(host, priority), 0, 0, 'WITHSCORES')[2]
    if due and (not first or tonumber(due) < tonumber(first)) then best, first = priority, due end
  end
  return best, first and later(host.next_at, first)
end

local function write_host_row(host)
  local row = {}
  for i, field in ipairs(HOST_FIELDS) do row[i] = host[field] or false end
  row = cmsgpack.pack(row)
  if row ~= host.stored then set_field(HOSTS, host.name, row) end
end

-- `queue` is a host's `priority`. The names of the wait lists that hold any host are indexed.
local function move_in_queue(queue, name, due)
  set_score(ready_key(queue), name, due)
  local priority, list = string.match(queue, '^(%d+) (.*)$')
  if list then
    if not due then flush() end
    set_score(lists_key(priority), list, (due or read('EXISTS', ready_key(queue)) == 1) and '0')
  end
end

local function save_host(host, now)
  local priority, due = place_in_queue(host, now)
  priority = priority and queue_name(priority, host.waits_for)
  if priority ~= host.priority or due ~= host.due then
    if host.priority then move_in_queue(host.priority, host.name, false) end
    if priority then move_in_queue(priority, host.name, due) end
    host.priority, host.due = priority, due
  end
  count_trouble(host, 1)
  write_host_row(host)
end

local function park(host, reason)
  if host.parked == reason then return end
  if host.parked then set_score(prefix .. 'parked:' .. host.parked, host.name, false) end
  if reason then set_score(prefix .. 'parked:' .. reason, host.name, '0') end
  host.parked = reason
end

local function shown_host(host, without_rules)
  return {
    host.name, host.next_at, host.parked or false, host.wakes or false,
    read('HGET', prefix .. 'facts', host.name),
    not without_rules and read('HGET', prefix .. 'rules', host.name),
    host.interrupted_at, host.queued, host.waiting, host.holder or false, host.inlinks,
    host.waits_for or '',
  }
end
