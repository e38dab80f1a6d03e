-- In a partition: handing out hosts and their URLs. A full node of a cluster must apply every
-- commit, so it stops the workers here, and at their claims.

local function hold(host)
  host.holder, host.waits_for = caller, false
  set_field(held_key(caller), host.name, '')
  save_host(host)
  return shown_host(host)
end

function op.lease_hosts(args)
  refuse_if_full()
  local hosts = {}
  for i, found in ipairs(first_ready(args)) do hosts[i] = hold(open_host(found[3])) end
  return { hosts = hosts }
end

function op.lease_named(args)
  local hosts, holders = {}, {}
  for _, name in ipairs(args.names) do
    local known = find_host(name)
    if not (known and known.holder) then
      hosts[#hosts + 1] = hold(open_host(name))
    elseif known.holder ~= caller then
      holders[name] = known.holder
    end
  end
  return { hosts = hosts, holders = holders }
end

local function by_place(a, b) return tonumber(a.place) < tonumber(b.place) end

local function by_due(a, b)
  if a.due == b.due then return by_place(a, b) end
  return tonumber(a.due) < tonumber(b.due)
end

local function first_of(urls, order, count)
  table.sort(urls, order)
  for i = #urls, count + 1, -1 do urls[i] = nil end
  return urls
end

local function due_urls(host, priorities, size, due_by)
  local urls = {}
  for _, priority in ipairs(priorities) do
    if host.dues[priority] then
      local keys = read('ZRANGEBYSCORE', due_key(host, priority), '-inf', due_by, 'LIMIT', 0, size)
      for _, url in ipairs(load_urls(host, keys)) do urls[#urls + 1] = url end
    end
  end
  return first_of(urls, by_due, size)
end

local MOST_SKIPPED = 5000 -- stale list entries in one call; the next goes on

local function pop_queued(host, priority, room)
  room = math.min(room, host.queues[priority])
  local urls = load_urls(host, read('ZRANGE', again_key(host, priority), 0, room - 1))
  local list, listed, scanned = new_key(host, priority), {}, 0
  while #listed < room and scanned < room + MOST_SKIPPED do
    local keys = read('LRANGE', list, scanned, scanned + math.max(room, scanned) - 1)
    if #keys == 0 then break end
    for i, url in ipairs(load_urls(host, keys)) do
      if url.is_listed then
        url.entries_before = scanned + i - 1
        listed[#listed + 1], urls[#urls + 1] = url, url
      end
    end
    scanned = scanned + #keys
  end
  local popped = 0
  for _, url in ipairs(first_of(urls, by_place, room)) do
    if url.is_listed then popped = popped + 1 end
  end
  local spent = listed[popped + 1] and listed[popped + 1].entries_before or scanned
  if spent > 0 then write('LTRIM', list, spent, -1) end
  return urls
end

local function refill(host, size, priorities, due_by)
  local due, urls = due_urls(host, priorities, size, due_by), {}
  local room = size - math.min(#due, math.floor(size / 2))
  for _, priority in ipairs(priorities) do
    if host.queues[priority] and #urls < room then
      for _, url in ipairs(pop_queued(host, priority, room - #urls)) do urls[#urls + 1] = url end
    end
  end
  for i = 1, math.min(#due, size - #urls) do urls[#urls + 1] = due[i] end
  local taken = {}
  for i, url in ipairs(urls) do
    taken[i] = { url.key, url.text }
    move_url(host, url, LEASED)
  end
  return taken
end

function op.take_urls(args)
  refuse_if_full()
  local taken = {}
  for _, wanted in ipairs(args.refills) do
    local host = find_host(wanted[1])
    if host and host.holder == caller and (next(host.queues) or next(host.dues)) then
      count_trouble(host, -1)
      taken[host.name] = refill(host, wanted[2], wanted[3], args.due_by)
      save_host(host)
    end
  end
  return taken
end
